// Stops filling the lanes of a vector that nothing reads.
//
//   v = insert(dear, u, 3);  use(v.xyz * w);   =>   use(u.xyz * w);
#include "analysis/lanes.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

bool remove_dead_lanes(Context& context, Function& function) {
    if (!function.has(Op::CompositeInsert) && !function.has(Op::VectorShuffle) &&
        !function.has(Op::CompositeConstruct))
        return false;
    const View view(context.module, function);
    const std::vector<analysis::LaneMask> needed = analysis::needed_lanes(view);
    bool changed = false;
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        if (inst.op != Op::CompositeInsert && inst.op != Op::VectorShuffle &&
            inst.op != Op::CompositeConstruct)
            continue;
        const auto is_dead = [&](Index operand) {
            return analysis::lanes_of_operand(view, index, operand, needed[index]) == 0;
        };
        if (inst.op == Op::CompositeInsert && is_dead(0)) {
            replace(function, index, Op::CopyObject, Refs{function.args(index)[1]});
            changed = true;
            continue;
        }
        for (Index at = 0; at < inst.count; ++at) {
            Ref& operand = function.operands[inst.first + at];
            if (!operand.is_local() || !is_dead(at)) continue;
            operand = context.module.undef(view.type_of(operand));
            function.code[index].is_simplest = false;
            changed = true;
        }
    }
    return changed && settle(context, function, true);
}

}  // namespace whittle::passes
