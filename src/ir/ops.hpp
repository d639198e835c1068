// What the IR knows of each operation. One that is not listed is carried along, with unknown effects.
#pragma once

#include "ir/view.hpp"

namespace whittle::ir {

struct OpTraits {
    Effect effect = Effect::Writes;  ///< before a look at its operands
    bool is_lanewise = false;        ///< lane i of the result depends on lane i of the operands alone
    bool is_commutative = false;
    bool is_comparison = false;  ///< gives booleans from numbers
    bool ignores_sign = false;   ///< its integer operands may have either signedness
    bool is_terminator = false;
    bool has_gaps = false;  ///< even if it is pure, some operands give an undefined value
};

const OpTraits& traits(Op op);

/// The effect of one instruction, given its operands.
Effect effect_of(const View& view, const Node& node);

/// Whether nothing can change what `pointer` points to while the invocation runs.
bool is_read_only(const View& view, Ref pointer);

/// Whether a load or store is volatile, coherent or of a kind that we do not know.
bool is_ordered_access(const View& view, Op op, RefSpan args);

/// Whether every index on the way to `pointer` is a constant within its bounds.
bool is_in_bounds(const View& view, Ref pointer);

/// Whether `value` is defined on every input. A select on an undefined value is harmless, but a branch is
/// not.
bool is_always_defined(const View& view, Ref value);

}  // namespace whittle::ir
