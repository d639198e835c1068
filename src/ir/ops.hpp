// What the IR knows of each operation: those on scalars from spirv/operations.inc, and the others from lists
// in ops.cpp. One that is in neither is carried along, with unknown effects.
#pragma once

#include "ir/view.hpp"

namespace whittle::ir {

struct alignas(16) OpTraits {
    Effect effect = Effect::Writes;  ///< before a look at its operands
    bool is_lanewise = false;        ///< lane i of the result depends on lane i of the operands alone
    bool is_commutative = false;
    bool is_comparison = false;  ///< gives booleans from numbers
    bool ignores_sign = false;   ///< its integer operands may have either signedness
    bool is_approximate = false;
    bool has_gaps = false;  ///< even if it is pure, some operands give an undefined value
    bool is_terminator = false;
    bool reads_texels = false;  ///< of the image that is its first operand
};

extern const std::array<OpTraits, spirv::kOpCount> kTraits;
inline const OpTraits& traits(Op op) { return kTraits[static_cast<std::size_t>(op)]; }

/// The effect of one instruction, given its operands.
Effect effect_of(const View& view, const Node& node);

/// Whether it reads neighbouring invocations, whatever else it does.
inline bool is_convergent(const Inst& inst) {
    return inst.effect == Effect::Convergent || traits(inst.op).effect == Effect::Convergent;
}

/// Whether two comparisons of the same integers never agree.
bool are_opposites(const View& view, Ref a, Ref b);

/// Whether an image, with or without a sampler, is a view of a buffer.
bool is_texel_buffer(const View& view, Ref image);

/// Whether robust access may drop a store through `pointer`, and give zero for a load. It may do so for a
/// whole vector of which only a part is out of range.
bool may_be_out_of_range(const View& view, Ref pointer);

/// Whether nothing can change what `pointer` points to while the invocation runs.
bool is_read_only(const View& view, Ref pointer);

/// Whether a load or store is volatile, coherent or of a kind that we do not know.
bool is_ordered_access(const View& view, Op op, RefSpan args);

/// Whether every index on the way to `pointer` is a constant within its bounds.
bool is_in_bounds(const View& view, Ref pointer);

/// Whether `value` is defined on every input. A select on an undefined value is harmless, but a branch is
/// not. `given` is taken to be.
bool is_always_defined(const View& view, Ref value, Ref given = {});

}  // namespace whittle::ir
