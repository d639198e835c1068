#include "analysis/stored_elements.hpp"

#include "analysis/facts.hpp"
#include "analysis/fold_with.hpp"

#include <map>

namespace whittle::analysis {

using namespace ir;

namespace {

constexpr int kDeepestExpression = 8;
constexpr std::int64_t kMostSteps = 1 << 17;

/// A construct around the store, and the marker of the region that holds it.
struct Level {
    Index opener = 0;
    Index marker = 0;
    std::optional<Counter> counter{};
};

/// The constructs around `store` that `later` lies outside of. None if some invocations may miss it in
/// another way than by their conditions.
std::optional<std::vector<Level>> levels_around(const View& view, const Uniformities& uniformities,
                                                Index store, Range later) {
    const Function& function = view.function();
    std::vector<Level> open;
    const auto is_uniform = [&](const Level& level) {
        return uniformities.at(level.opener) <= Uniformity::Workgroup;
    };
    const auto ends_invocation = [&](Index index) {
        return traits(function[index].op).is_terminator && function[index].effect != Effect::Control;
    };
    for (const Index index : Range{1, store}) {
        const Op op = function[index].op;
        if (opens_construct(op)) open.push_back({index, index});
        if (op == Op::Else || op == Op::Case || op == Op::Continue) open.back().marker = index;
        if (op == Op::End) open.pop_back();
        if (ends_invocation(index) && !std::ranges::all_of(open, is_uniform)) return std::nullopt;
    }
    const auto own = std::ranges::find_if(
        open, [&](const Level& level) { return function[level.marker].link < later.last; });
    if (later.first < store || !std::all_of(open.begin(), own, is_uniform)) return std::nullopt;
    open.erase(open.begin(), own);
    if (open.empty()) return open;

    const Range whole{open[0].opener, function.end_of(open[0].opener)};
    std::set<Index> tests;
    for (Level& level : open) {
        if (function[level.opener].op == Op::If) continue;
        if (function[level.opener].op == Op::Loop) level.counter = counter_of(view, level.opener);
        if (!level.counter || view.can_exit(function.end_of(level.opener) - 1)) return std::nullopt;
        tests.insert(function[level.counter->test].link - 1);
    }
    const auto is_shortcut = [&](Index index) {
        const Inst& inst = function[index];
        if (inst.op != Op::Jump || tests.contains(index)) return ends_invocation(index);
        const Index opener = function[function.end_of(inst.link)].link;
        return opener < store && inst.link > store && function[opener].op != Op::If &&
               (index < store || function[inst.link].op == Op::End || opener < whole.first);
    };
    if (later.first < whole.last || std::ranges::any_of(whole, is_shortcut)) return std::nullopt;
    return open;
}

class Walker {
public:
    Walker(const View& view, const Decorations& decorations, Index store)
        : view_(view), module_(view.module()), decorations_(decorations), store_(store) {}

    std::set<Element> walk(std::span<const Level> levels) {
        // Of a workgroup of unknown size, only the first invocation is sure to be there.
        const auto size = fixed_group_size(module_, decorations_).value_or(std::array<Word, 3>{1, 1, 1});
        for (std::uint64_t lane = 0; lane < std::uint64_t{size[0]} * size[1] * size[2] && --steps_ > 0;
             ++lane) {
            lane_ = lane;
            id_ = {lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]};
            descend(levels);
        }
        return std::move(stored_);
    }

private:
    /// Whether the first arm of an If is taken.
    std::optional<bool> takes_first(Index branch) {
        const std::optional<std::uint64_t> bits =
            module_.scalar(evaluate(view_.function().args(branch)[0], 0));
        return bits ? std::optional((*bits != 0) != view_.function().is_negated(branch)) : std::nullopt;
    }

    void descend(std::span<const Level> levels) {
        if (levels.empty()) return note_store();
        const Level& level = levels[0];
        if (!level.counter) {
            if (takes_first(level.opener) == (level.marker == level.opener)) descend(levels.subspan(1));
            return;
        }
        const Counter& counter = *level.counter;
        const std::optional<std::uint64_t> start = module_.scalar(evaluate(counter.start, 0));
        for (std::uint64_t value = start.value_or(0); start; value += counter.step) {
            counters_[counter.phi] = module_.constant(view_.function()[counter.phi].type, value & ~Word{0});
            if (takes_first(counter.test) != false) break;
            descend(levels.subspan(1));
        }
    }

    void note_store() {
        const Ref pointer = view_.function().args(store_)[0];
        Element element;
        for (const Ref index : view_.is_access_chain(pointer) ? view_.args(pointer, 1) : Refs{}) {
            const std::optional<std::uint64_t> bits = module_.scalar(evaluate(index, 0));
            if (!bits) return;
            element.push_back(*bits);
        }
        stored_.insert(std::move(element));
    }

    std::optional<spirv::BuiltIn> built_in_of(Ref load) const {
        return view_.op(load) == Op::Load ? decorations_.built_in(view_.arg(load, 0)) : std::nullopt;
    }

    /// A constant, or none.
    Ref evaluate(Ref value, int depth) {
        if (!value.is_local()) return value.is_literal() || module_.is_constant(value) ? value : Ref();
        const Inst& inst = view_.function()[value.index()];
        if (--steps_ < 0 || depth == kDeepestExpression) return {};
        if (const auto found = counters_.find(value.index()); found != counters_.end()) return found->second;
        if (built_in_of(value) == spirv::BuiltIn::LocalInvocationIndex)
            return module_.constant(inst.type, lane_);
        if (inst.op == Op::CompositeExtract &&
            built_in_of(view_.arg(value, 0)) == spirv::BuiltIn::LocalInvocationId)
            return module_.constant(inst.type, id_[module_.word(view_.arg(value, 1)) % 3]);
        if (inst.effect > Effect::Partial) return {};
        return fold_with(module_, view_.function(), value.index(),
                         [&](Ref arg) { return evaluate(arg, depth + 1); });
    }

    const View& view_;
    Module& module_;
    const Decorations& decorations_;
    Index store_;
    std::int64_t steps_ = kMostSteps;
    std::uint64_t lane_ = 0;
    std::array<std::uint64_t, 3> id_{};
    std::map<Index, Ref> counters_;
    std::set<Element> stored_;
};

}  // namespace

std::set<Element> stored_elements(const View& view, const Decorations& decorations,
                                  const Uniformities& uniformities, Index store, Range later) {
    const std::optional<std::vector<Level>> levels = levels_around(view, uniformities, store, later);
    return levels ? Walker(view, decorations, store).walk(*levels) : std::set<Element>{};
}

}  // namespace whittle::analysis
