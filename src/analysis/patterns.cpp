#include "analysis/patterns.hpp"

#include "analysis/loops.hpp"

namespace whittle::analysis {

using namespace ir;

bool is_sign_cast(const View& view, Ref bitcast) {
    const Ref origin = view.arg(bitcast, 0);
    return is_word(view.type(bitcast)) && is_word(view.type(origin)) &&
           !view.attrs(origin).has(Attrs::kRelaxed);
}

std::optional<std::uint32_t> word_constant(const View& view, Ref value) {
    const std::optional<std::uint64_t> bits = view.module().scalar(value);
    return bits && is_word(view.type(value)) ? std::optional(static_cast<std::uint32_t>(*bits))
                                             : std::nullopt;
}

std::pair<Ref, std::uint32_t> split_constant(const View& view, Ref value) {
    value = skip_sign_casts(view, value);
    if (const auto constant = word_constant(view, value)) return {{}, *constant};
    const auto constant =
        plain_op(view, value) == Op::IAdd ? word_constant(view, view.arg(value, 1)) : std::nullopt;
    return {constant ? skip_sign_casts(view, view.arg(value, 0)) : value, constant.value_or(0)};
}

Op mirrored(Op op) {
    switch (op) {
    case Op::ULessThan: return Op::UGreaterThan;
    case Op::UGreaterThan: return Op::ULessThan;
    case Op::ULessThanEqual: return Op::UGreaterThanEqual;
    case Op::UGreaterThanEqual: return Op::ULessThanEqual;
    case Op::SLessThan: return Op::SGreaterThan;
    case Op::SGreaterThan: return Op::SLessThan;
    case Op::SLessThanEqual: return Op::SGreaterThanEqual;
    case Op::SGreaterThanEqual: return Op::SLessThanEqual;
    default: return Op::Nop;
    }
}

std::optional<Ordering> ordering_of(const View& view, Ref condition, bool truth) {
    const Op op = plain_op(view, condition);
    if (mirrored(op) == Op::Nop || !is_word(view.type(view.arg(condition, 0)))) return std::nullopt;
    const bool is_less =
        op == Op::ULessThan || op == Op::ULessThanEqual || op == Op::SLessThan || op == Op::SLessThanEqual;
    const Op less = is_less ? op : mirrored(op);
    return Ordering{skip_sign_casts(view, view.arg(condition, is_less == truth ? 0 : 1)),
                    skip_sign_casts(view, view.arg(condition, is_less == truth ? 1 : 0)),
                    less == Op::SLessThan || less == Op::SLessThanEqual,
                    (less == Op::ULessThan || less == Op::SLessThan) == truth};
}

Field field_of(const View& view, Ref value) {
    constexpr int kDeepest = 6;
    Field field{skip_sign_casts(view, value)};
    for (int depth = 0; depth < kDeepest; ++depth) {
        const Op op = plain_op(view, field.source);
        if (op != Op::BitwiseAnd && op != Op::ShiftLeftLogical && op != Op::ShiftRightLogical &&
            op != Op::BitFieldUExtract)
            break;
        const std::optional<std::uint32_t> constant = word_constant(view, view.arg(field.source, 1));
        const std::optional<std::uint32_t> count =
            op == Op::BitFieldUExtract ? word_constant(view, view.arg(field.source, 2)) : 32;
        if (!constant || !count || *count > 32 || (op != Op::BitwiseAnd && *constant > 31)) break;
        const int shift = op == Op::BitwiseAnd         ? 0
                          : op == Op::ShiftLeftLogical ? static_cast<int>(*constant)
                                                       : -static_cast<int>(*constant);
        const std::uint32_t mask =
            op == Op::BitwiseAnd ? *constant
                                 : Field::shifted(~0U, shift) & static_cast<std::uint32_t>(lane_mask(*count));
        field = {skip_sign_casts(view, view.arg(field.source, 0)), field.shift + shift,
                 field.mask & Field::shifted(mask, field.shift)};
    }
    return field;
}

std::optional<Counter> counter_of(const View& view, Index loop) {
    const Function& function = view.function();
    const Range phis = function.phis(loop);
    Index test = phis.last;
    while (function[test].effect <= Effect::Partial) ++test;
    if (!LoopRunner(view, loop).is_exit_test(test)) return std::nullopt;
    const std::optional<Ordering> running =
        ordering_of(view, function.args(test)[0], function.is_negated(test));
    if (!running || phis.contains(running->low) == phis.contains(running->high)) return std::nullopt;
    const Ref phi = phis.contains(running->low) ? running->low : running->high;
    const auto [base, step] = split_constant(view, view.arg(phi, 1));
    if (base != phi || step == 0 || !view.attrs(phi).empty()) return std::nullopt;
    return Counter{phi.index(), test, view.arg(phi, 0), step, *running};
}

std::vector<Index> count_uses(const Function& function) {
    std::vector<Index> uses(function.size());
    for (const Index index : function.all()) {
        for (const Ref operand : function.args(index))
            uses[operand.is_local() ? operand.bits() : 0] += operand.is_local() ? 1U : 0U;
    }
    return uses;
}

}  // namespace whittle::analysis
