// Selects on a uniform condition become a branch where that is cheaper. sink_values then moves their sides
// into it.
//
//   x = mode ? dear() : y;   =>   if (mode) x = dear(); else x = y;
#include "analysis/cost_model.hpp"
#include "analysis/patterns.hpp"
#include "analysis/uniformity.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

/// A branch costs 1. It saves the selects always, and each side half the time.
constexpr std::uint64_t kLeastSaving = 2;
constexpr std::size_t kLargestCone = 256;

/// Before SPIR-V 1.4, a vector's select has its condition in every lane.
Ref scalar_condition(const View& view, Ref condition) {
    if (!view.type(condition).is_vector()) return condition;
    const Refs lanes = view.op(condition) == Op::CompositeConstruct ? view.args(condition) : Refs{};
    return lanes.size() == view.type(condition).count &&
                   std::ranges::count(lanes, lanes[0]) == std::ssize(lanes)
               ? lanes[0]
               : Ref();
}

/// Selects on one condition, one after the other.
using Group = std::vector<Index>;

class Brancher : public Rewriter {
public:
    Brancher(Builder& out, const Function& source, const std::map<Index, Group>& groups)
        : Rewriter(out, source), groups_(groups) {}

private:
    void visit(Index index) override {
        const auto found = groups_.find(index);
        if (found == groups_.end()) return is_defined(index) ? void() : copy(index);
        const std::vector<Index>& selects = found->second;
        std::vector<Var> vars;
        vars.reserve(selects.size());
        for (const Index select : selects)
            vars.push_back(out_.make_var(source_[select].type, source_[select].attrs));
        out_.explain("a select on a uniform condition becomes a branch");
        Refs sides;
        for (const Index select : selects) sides.append(map_args(select, 1));
        out_.begin_if(scalar_condition(out_, map(source_.args(index)[0])), false);
        for (const Index side : {0U, 1U}) {
            for (std::size_t i = 0; i < vars.size(); ++i) out_.set(vars[i], sides[2 * i + side]);
            side == 0 ? out_.begin_else() : out_.end();
        }
        for (std::size_t i = 0; i < vars.size(); ++i) define(selects[i], out_.take(vars[i]));
    }

    const std::map<Index, Group>& groups_;
};

/// What is saved if these values are not needed, as far as it can move from `first` on.
std::uint64_t exclusive_cost(const View& view, std::vector<Index>& uses, Refs values, Index first) {
    std::uint64_t cost = 0;
    std::size_t done = 0;
    for (; done < values.size() && done < kLargestCone; ++done) {
        const Ref value = values[done];
        if (!value.is_local() || --uses[value.index()] != 0 || value.index() < first ||
            view.effect(value) > Effect::Partial)
            continue;
        cost += analysis::price_of(view, value.index());
        values.append(view.args(value));
    }
    for (std::size_t i = 0; i < done; ++i) {
        if (values[i].is_local()) ++uses[values[i].index()];
    }
    return cost;
}

}  // namespace

bool make_branches(Context& context, Function& function) {
    if (!function.has(Op::Select)) return false;
    const View view(context.module, function);
    std::vector<Index> uses = analysis::count_uses(function);
    std::optional<analysis::Uniformities> uniformities;
    std::map<Index, Group> groups;
    Index first = 1;  // of the straight code
    for (Index index = 1; index < function.size(); ++index) {
        if (function[index].effect == Effect::Control) first = index;
        const Ref condition =
            function[index].op == Op::Select ? scalar_condition(view, function.args(index)[0]) : Ref();
        if (!condition || !condition.is_local()) continue;
        Group group;
        std::array<Refs, 2> sides;
        std::uint64_t selects = 0;
        for (Index at = index;
             function[at].op == Op::Select && function.args(at)[0] == function.args(index)[0] &&
             !function[at].attrs.pinned() && view.type(Ref::local(at)).is_plain &&
             std::ranges::none_of(function.args(at),
                                  [&](Ref arg) {
                                      return Range{index, at}.contains(arg);
                                  });
             ++at) {
            group.push_back(at);
            selects += analysis::price_of(view, at);
            for (const Index side : {0U, 1U}) sides[side].push_back(function.args(at)[1 + side]);
        }
        if (group.empty()) continue;
        const Index last = group.back();
        if (selects +
                (exclusive_cost(view, uses, sides[0], first) + exclusive_cost(view, uses, sides[1], first)) /
                    2 >=
            kLeastSaving) {
            if (!uniformities) uniformities.emplace(view, context.decorations());
            if (uniformities->of(condition, index) != analysis::Uniformity::Lane &&
                is_always_defined(view, condition))
                groups[index] = std::move(group);
        }
        index = last;
    }
    return !groups.empty() && rewrite<Brancher>(context, function, groups);
}

}  // namespace whittle::passes
