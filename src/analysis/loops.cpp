#include "analysis/loops.hpp"

#include "analysis/fold_with.hpp"

namespace whittle::analysis {

using namespace ir;

namespace {

// These bound the work for one round.
constexpr Index kMaxExpressionDepth = 5;
constexpr Index kMaxOperands = 6;
constexpr std::size_t kMaxCounters = 4;
constexpr Index kMaxTests = 4;

}  // namespace

LoopRunner::LoopRunner(const View& view, Index loop)
    : view_(view),
      function_(view.function()),
      loop_(loop),
      end_(function_.end_of(loop)),
      phis_(function_.phis(loop)) {}

Ref LoopRunner::evaluate(Ref value, Index depth) {
    Module& module = view_.module();
    if (value.is_literal()) return value;
    if (!Range{loop_, end_}.contains(value)) return module.is_constant(value) ? value : Ref();
    const Index index = value.index();
    if (phis_.contains(index)) {
        for (const Counter& counter : counters_) {
            if (counter.phi == index) return counter.value;
        }
        const Ref entry = function_.args(index)[0];
        if (!is_first_round_ || counters_.size() == kMaxCounters || Range{loop_, end_}.contains(entry))
            return {};
        const Ref first = evaluate(entry, depth);
        counters_.push_back({index, first});
        return first;
    }
    const Inst& inst = function_[index];
    if (depth == kMaxExpressionDepth || inst.effect > Effect::Partial || inst.count > kMaxOperands) return {};
    return fold_with(module, function_, index, [&](Ref arg) { return evaluate(arg, depth + 1); });
}

bool LoopRunner::is_exit_test(Index index) const {
    if (function_[index].op != Op::If) return false;
    const Index other = function_[index].link;
    return function_.ends_in_jump(index, end_) && function_[other].link == other + 2 &&
           function_.ends_in_jump(other, other + 2);
}

std::optional<bool> LoopRunner::leaves(Index test) {
    const std::optional<std::uint64_t> condition =
        view_.module().scalar(evaluate(function_.args(test)[0], 0));
    if (!condition) return std::nullopt;
    const bool holds = (*condition != 0) != function_.is_negated(test);
    return function_[test].op == Op::Repeat ? !holds : holds;
}

std::optional<Index> LoopRunner::count_rounds(Index test, Index limit) {
    counters_.clear();
    is_first_round_ = true;
    for (Index round = 1; round <= limit; ++round) {
        const std::optional<bool> is_last = leaves(test);
        if (!is_last) break;
        if (*is_last) return round;
        // In the first round, one counter's step can bring in another counter.
        Refs next;
        while (next.size() < counters_.size())
            next.push_back(evaluate(function_.args(counters_[next.size()].phi)[1], 0));
        for (std::size_t i = 0; i < next.size(); ++i) counters_[i].value = next[i];
        is_first_round_ = false;
    }
    return std::nullopt;
}

std::optional<Index> LoopRunner::count_rounds(Index limit) {
    const Index next = function_[loop_].link;
    if (function_.edges(next) == 0) return std::nullopt;
    // Only a test that every round reaches bounds the count: one before any jump to the continue region.
    Index first_continue = loop_;
    while (function_[first_continue].op != Op::Jump || function_[first_continue].link != next)
        ++first_continue;
    Index tests = 0;
    for (Index index = phis_.last; function_.next(index) <= first_continue && tests < kMaxTests;
         index = function_.next(index)) {
        if (!is_exit_test(index)) continue;
        ++tests;
        if (const std::optional<Index> rounds = count_rounds(index, limit)) return rounds;
    }
    return view_.can_exit(end_ - 1) ? count_rounds(end_ - 1, limit) : std::nullopt;
}

}  // namespace whittle::analysis
