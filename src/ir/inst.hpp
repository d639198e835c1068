// The IR's instruction. docs/architecture.md describes the whole form.
#pragma once

#include "spirv/enums.gen.hpp"
#include "support/small_vector.hpp"

#include <cstdint>
#include <span>

namespace whittle::ir {

using spirv::Op;
using spirv::StorageClass;
using Index = std::uint32_t;

/// An operand: an instruction of the function, a global (type, constant, variable, function), or a literal
/// word.
class Ref {
public:
    static constexpr Index kMaxIndex = (1U << 30) - 1;

    /// No value. It is the function's instruction 0, which is always a Nop.
    constexpr Ref() = default;
    static constexpr Ref local(Index index) { return Ref(index); }
    static constexpr Ref global(Index index) { return Ref(1U << 30 | index); }
    /// A word up to kMaxIndex. `Module::literal` takes any word.
    static constexpr Ref literal(std::uint32_t word) { return Ref(2U << 30 | word); }
    static constexpr Ref wide_literal(Index index) { return Ref(3U << 30 | index); }
    static constexpr Ref from_bits(std::uint32_t bits) { return Ref(bits); }

    constexpr bool is_local() const { return bits_ >> 30 == 0; }
    constexpr bool is_global() const { return bits_ >> 30 == 1; }
    constexpr bool is_literal() const { return bits_ >> 31 == 1; }
    constexpr bool is_wide_literal() const { return bits_ >> 30 == 3; }
    constexpr Index index() const { return bits_ & kMaxIndex; }
    constexpr std::uint32_t bits() const { return bits_; }
    constexpr explicit operator bool() const { return bits_ != 0; }
    constexpr bool operator==(const Ref&) const = default;

private:
    constexpr explicit Ref(std::uint32_t bits) : bits_(bits) {}
    std::uint32_t bits_ = 0;
};

using RefSpan = std::span<const Ref>;
using Refs = SmallVector<Ref, 8>;

/// The decorations of a value in a function.
struct Attrs {
    static constexpr std::uint8_t kRelaxed = 1;
    static constexpr std::uint8_t kNoContraction = 2;
    static constexpr std::uint8_t kNonUniform = 4;

    std::uint16_t extra = 0;  ///< all the others, as an index into `Module::decoration_sets`
    std::uint8_t flags = 0;

    bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
    bool empty() const { return extra == 0 && flags == 0; }
    /// The instruction must stay as it is, or a decoration that matters would be lost.
    bool pinned() const { return extra != 0 || has(kNonUniform); }
    Attrs only(std::uint8_t mask) const { return {0, static_cast<std::uint8_t>(flags & mask)}; }
    bool operator==(const Attrs&) const = default;
};

/// What may be done to an instruction. Each level allows less than the one before it.
enum class Effect : std::uint8_t {
    Pure,        ///< may run where the source did not run it
    Partial,     ///< depends on its operands alone, but may be undefined for some
    Convergent,  ///< reads neighbouring invocations: an equal one around it may replace it, but it never
                 ///< moves
    Reads,       ///< reads what can change; may be removed when unused
    Writes,      ///< stays
    Control,     ///< a marker, a jump, a phi, a parameter or a variable: its place is its meaning
};

/// Control flow is nested markers in one flat array. Each region between markers ends in a terminator.
///
///   op        operands                        link
///   If        condition, negate, control      its Else
///   Else      -                               its End
///   Loop      loop control words              its Continue      then phis (entry, back edge)
///   Continue  edge count                      its End           then phis
///   Repeat    condition, negate, edge         its End           the back edge if it holds, else an exit
///   Switch    selector, control               its first Case
///   Case      is default, constants...        next Case or End  then phis (selected, fallen into)
///   End       edge count                      its opener        then phis
///   Jump      edge                            an End, Continue or Case
///
/// A phi has one operand for each edge into the marker before it; a jump says which edge it is.
struct Inst {
    Op op = Op::Nop;
    std::uint16_t count = 0;  ///< of operands
    Ref type;                 ///< none if there is no result
    Index first = 0;          ///< of its operands in the owner's array
    Index link = 0;           ///< see above; for a variable or parameter, 1 + the annotation that names it
    Index location = 0;       ///< into `Module::locations`
    Attrs attrs;
    Effect effect = Effect::Pure;
    /// The builder found nothing simpler for it. Whoever changes its operands in place clears this.
    bool is_simplest = false;
};

/// An instruction that is not yet in a function. The operands must not lie in the function being built.
struct Node {
    Op op = Op::Nop;
    Ref type;
    RefSpan args;
    Attrs attrs;
};

/// Throws Error: the module is invalid in a way that only validation would have explained.
[[noreturn]] void malformed(const char* cause);

}  // namespace whittle::ir
