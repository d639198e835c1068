// Which bits of each word anything depends on.
#pragma once

#include "analysis/bounds.hpp"
#include "ir/view.hpp"

namespace whittle::analysis {

/// The bits of an operation's first operand that decide the `wanted` bits of its result. `other` is its
/// second operand, if that is constant. It is a template for the same reason as those of bounds.hpp.
template <class W>
W demand_through(ir::Op op, W wanted, const std::optional<W>& other) {
    using ir::Op;
    W all = like(wanted, -1);
    const W upward = like(wanted, 0) - lowest_bit(wanted);
    switch (op) {
    case Op::Not:
    case Op::BitwiseXor: return wanted;
    case Op::BitwiseAnd: return other ? wanted & *other : wanted;
    case Op::BitwiseOr: return other ? wanted & ~*other : wanted;
    case Op::SNegate:
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul: return smear(wanted);
    case Op::ShiftLeftLogical: return other ? lshr(wanted, *other) : smear(wanted);
    case Op::ShiftRightLogical: return other ? shl(wanted, *other) : upward;
    case Op::ShiftRightArithmetic:
        return other ? shl(wanted, *other) |
                           ite((wanted & ~lshr(all, *other)) == like(all, 0), like(all, 0), sign_bit(all))
                     : upward;
    default: return all;
    }
}

/// By instruction. All bits of what is no word are demanded.
std::vector<Word> demanded_bits(const ir::View& view);

}  // namespace whittle::analysis
