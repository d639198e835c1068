// Which code can run, and which of it has.
#include "exec/compiler.hpp"

#include <algorithm>

namespace whittle::exec {
namespace {

std::vector<bool> possible_stretches(const Code& code) {
    std::vector<bool> is_possible(code.stretches.size());
    for (std::vector<Index> open{0}; !open.empty();) {
        const Index stretch = open.back();
        open.pop_back();
        if (is_possible[stretch]) continue;
        is_possible[stretch] = true;
        open.insert(open.end(), code.stretches[stretch].begin(), code.stretches[stretch].end());
    }
    return is_possible;
}

}  // namespace

Index Compiler::new_stretch() {
    code_.stretches.emplace_back();
    return static_cast<Index>(code_.stretches.size() - 1);
}

Index Compiler::stretch_of(Index mask) {
    const auto found = stretches_.find(mask);
    return found != stretches_.end() ? found->second : stretches_[mask] = new_stretch();
}

void Compiler::count_store() {
    if (!code_.sites[site_].store) code_.sites[site_].store = code_.stores++;
}

std::optional<std::uint64_t> Compiler::known(Ref ref, unsigned depth) const {
    if (!ref.is_local()) return module_.scalar(ref);
    const Op op = (*function_)[ref.index()].op;
    const ir::RefSpan args = function_->args(ref.index());
    if (depth == 0 || (op != Op::LogicalNot && op != Op::LogicalAnd && op != Op::LogicalOr))
        return std::nullopt;
    const std::optional<std::uint64_t> a = known(args[0], depth - 1);
    if (op == Op::LogicalNot) return a ? std::optional(*a ^ 1) : std::nullopt;
    const std::optional<std::uint64_t> b = known(args[1], depth - 1);
    const std::uint64_t decisive = op == Op::LogicalOr ? 1 : 0;
    return a == decisive || b == decisive ? decisive : a ? b : std::nullopt;
}

Reach Program::reach(const Outcome& sum) const {
    const std::vector<bool> is_possible = possible_stretches(*code_);
    Reach reach;
    for (const Site& site : std::span(code_->sites).subspan(1)) {
        if (!is_possible[site.stretch]) continue;
        const auto count = [&](Tally& tally, bool has_run) {
            ++tally.total;
            if (has_run) return;
            ++tally.missed;
            if (site.line != 0) tally.lines.push_back({code_->files[site.file], site.line});
        };
        count(reach.code, !sum.reached.empty() && sum.reached[site.stretch]);
        if (site.store) count(reach.stores, !sum.stores.empty() && sum.stores[*site.store].defined != 0);
    }
    const auto is_missed = [&](Index stretch) { return sum.reached.empty() || !sum.reached[stretch]; };
    // The second operand of an && is a stretch of its own, before that which branches.
    const auto leads_to_missed = [&](Index stretch) {
        return is_missed(stretch) || std::ranges::any_of(code_->stretches[stretch], is_missed);
    };
    for (const std::vector<Index>& next : code_->stretches)
        reach.borders.push_back(std::ranges::any_of(next, leads_to_missed));
    for (std::vector<SourceLine>* lines : {&reach.stores.lines, &reach.code.lines}) {
        std::sort(lines->begin(), lines->end());
        lines->erase(std::unique(lines->begin(), lines->end()), lines->end());
    }
    return reach;
}

}  // namespace whittle::exec
