#include "analysis/demanded.hpp"

#include "analysis/patterns.hpp"
#include "ir/ops.hpp"

namespace whittle::analysis {

using namespace ir;

std::vector<Word> demanded_bits(const View& view) {
    constexpr Word kAll = ~Word{0};
    const Function& function = view.function();
    std::vector<Word> demanded(function.size());
    const auto demand = [&](Ref value, Word bits) {
        if (value.is_local()) demanded[value.index()] |= bits;
    };
    // Every use comes after its definition, except in a loop's phis.
    for (const Index index : function.all()) {
        if (function[index].op != Op::Loop) continue;
        for (const Index phi : function.phis(index)) demand(function.args(phi)[1], kAll);
    }
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        const RefSpan args = function.args(index);
        const bool is_plain = inst.attrs.empty() && is_word(view.module().type(inst.type));
        const Word wanted = is_plain ? demanded[index] : demanded[index] = kAll;
        for (std::size_t i = 0; i < args.size(); ++i) {
            const bool is_passed_on = inst.op == Op::Phi || (inst.op == Op::Select && i != 0) ||
                                      (inst.op == Op::Bitcast && is_word(view.type(args[0])));
            if (!is_plain || is_passed_on) {
                demand(args[i], wanted);
            } else if (inst.op == Op::BitFieldUExtract && i == 0 &&
                       field_of(view, Ref::local(index)).source == args[0]) {
                const Field field = field_of(view, Ref::local(index));
                demand(args[i], Field::shifted(wanted & field.mask, -field.shift));
            } else if (i == 0 || traits(inst.op).is_commutative || inst.op == Op::ISub) {
                demand(args[i],
                       demand_through(inst.op, wanted,
                                      args.size() == 2 ? word_constant(view, args[1 - i]) : std::nullopt));
            } else {
                demand(args[i], kAll);
            }
        }
    }
    return demanded;
}

}  // namespace whittle::analysis
