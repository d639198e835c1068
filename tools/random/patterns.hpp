// The expressions and loops that random shaders are made of. Each is defined for all values of its operands.
//
// A pattern is GLSL with holes, expanded for a scalar or vector type. Holes with one name get one text.
//
//   $a $b $c   an expression of that type        $i $j, $u $v, $f $g, $p $q   int, uint, float, bool of its
//   width $w $x      a wide float (see below)          $y $z   vectors of its base type and any one width $m
//   $n      square matrices of its width      a capital: the scalar of the same #k #l      a literal #0 #1 #9
//   #< #>   zero, one, all ones, the least, the greatest #p #m #d   a power of two, a low mask, a positive
//   divisor #s #t      a shift count                     #b #c   "offset, bits" of a bit field
//   @T         the type's name                   @I @U @F @B   that of int, uint, float, bool of its width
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

/// Correctly rounded arithmetic on the operands A, B and C, of `degree` factors at most.
struct RoundedOperation {
    std::string_view text;
    std::uint32_t degree;
};
extern const std::span<const RoundedOperation> kRoundedOperations;

}  // namespace whittle::random
