#include "analysis/uses.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;

std::vector<Index> last_uses(const Function& function) {
    std::vector<Index> last(function.size());
    Index marker = 0;
    for (const Index index : function.all()) {
        const bool is_phi = function[index].op == Op::Phi;
        if (!is_phi) marker = index;
        const Index at = is_phi && function[marker].op == Op::Loop ? function.end_of(marker) - 1 : marker;
        for (const Ref arg : function.args(index)) {
            if (arg.is_local()) last[arg.index()] = std::max(last[arg.index()], at);
        }
    }
    return last;
}

bool can_rejoin_escapes(const View& view, Range range, const std::vector<Index>& last_uses) {
    const Function& function = view.function();
    std::vector<Index> ends;
    for (const Index index : range) {
        const Inst& inst = function[index];
        if (!ends.empty() && ends.back() == index) ends.pop_back();
        if (inst.op == Op::Loop || inst.op == Op::Switch) ends.push_back(function.end_of(index));
        if (inst.op == Op::Loop) ends.push_back(inst.link);
        if (!ends.empty() && last_uses[index] > ends.back() && !view.module().type(inst.type).is_plain)
            return false;
    }
    return true;
}

}  // namespace whittle::analysis
