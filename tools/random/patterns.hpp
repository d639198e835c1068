// The expressions and loops that random shaders are made of. Each is defined for all values of its operands.
//
// A pattern is GLSL with holes, expanded for a scalar or vector type. Holes with one name get one text.
//
// - `$a $b $c` are expressions of that type, and `$i $j`, `$u $v`, `$f $g`, `$p $q` of int, uint, float and
//   bool, in its width. `$o` is an integer and `$h` a float of any size, and `$w $x` are wide floats (see
//   below). `$y $z` are vectors of its components and any one width, and `$m $n` square matrices of its
//   width. A capital gives the scalar of the same. Each `$<type>` is an expression of its own.
// - `#k #l` are literals, and `#0 #1 #9 #< #>` zero, one, all ones, the least and the greatest. `#p #m #d`
// are
//   a power of two, a low mask and a positive divisor. `#s #t` are shift counts and `#h` the greatest one,
//   and
//   `#b #c` are the "offset, bits" of a bit field.
// - `@T` is the type's name, and `@I @U @F @B` that of int, uint, float and bool in its width. `@O @N` name
//   integers of any size, and `@H` a float.
//
// A float is a multiple of 1/4 from -128 to 128. A wide float is a short sum of products of two, so it is
// exact however a driver fuses or reorders it. Nothing shows the sign of such a zero.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace whittle::random {

using PatternList = std::span<const std::string_view>;

struct Patterns {
    PatternList any;
    PatternList scalar;
    PatternList vector;
};

extern const Patterns kInteger;   ///< for int and uint
extern const Patterns kIdentity;  ///< for int and uint: algebraic identities, and near misses of them
extern const Patterns kSigned;
extern const Patterns kUnsigned;
extern const Patterns kFloat;
extern const Patterns kWideFloat;
extern const Patterns kBool;
/// Conversions between sizes, for a mixed shader.
extern const Patterns kSizedInteger;
extern const Patterns kSizedFloat;

/// An expression of one type, from the bits of others.
struct Packing {
    std::string_view type;
    std::string_view text;
};
extern const std::span<const Packing> kPackings;

/// The two sides of a comparison, as "left;right".
extern const PatternList kIntegerSides;
extern const PatternList kFloatSides;

/// What follows a place in a statement that updates an integer.
extern const PatternList kIntegerUpdates;

/// In a loop, `%` is the counter, which starts at `start`.
struct Loop {
    enum class Form : std::uint8_t { For, While, DoWhile, Forever };

    Form form;
    std::string_view type;
    std::string_view start;
    std::string_view condition;
    std::string_view step;
    std::uint32_t most_trips;
};
extern const std::span<const Loop> kLoops;
extern const std::span<const Loop> kSizedLoops;

/// Correctly rounded arithmetic on the operands A, B and C, of `degree` factors at most.
struct RoundedOperation {
    std::string_view text;
    std::uint32_t degree;
};
extern const std::span<const RoundedOperation> kRoundedOperations;

}  // namespace whittle::random
