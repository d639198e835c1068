#include "analysis/assumed.hpp"

namespace whittle::analysis {

using namespace ir;

std::vector<bool> find_assumed_code(const View& view) {
    const Function& function = view.function();
    std::vector<bool> is_assumed(function.size());
    if (!function.has(Op::AssumeTrueKHR)) return is_assumed;
    std::vector<Index> other_uses(function.size());
    for (const Index index : function.all()) {
        for (const Ref operand : function.args(index)) {
            if (operand.is_local()) ++other_uses[operand.index()];
        }
    }
    // The && of a condition is an If whose phis are assumed, and whose arms hold nothing else.
    const auto only_decides = [&](Index branch) {
        const Index end = function.end_of(branch);
        const Range phis = function.phis(end);
        for (const Index index : Range{branch + 1, phis.last}) {
            const Inst& inst = function[index];
            const bool is_marker =
                inst.op == Op::Else || inst.op == Op::End || (inst.op == Op::Jump && inst.link <= end);
            if (!is_marker && !is_assumed[index]) return false;
        }
        return !phis.empty();
    };
    std::vector<bool> has_assumed_use(function.size());
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        const bool is_removable = inst.effect <= Effect::Reads || inst.op == Op::Phi;
        is_assumed[index] = inst.op == Op::AssumeTrueKHR ||
                            (is_removable && has_assumed_use[index] && other_uses[index] == 0) ||
                            (inst.op == Op::If && only_decides(index));
        if (!is_assumed[index]) continue;
        for (const Ref operand : function.args(index)) {
            if (!operand.is_local()) continue;
            --other_uses[operand.index()];
            has_assumed_use[operand.index()] = true;
        }
    }
    return is_assumed;
}

}  // namespace whittle::analysis
