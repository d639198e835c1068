#include "analysis/fixed_values.hpp"

#include "analysis/loops.hpp"
#include "analysis/patterns.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;

namespace {

/// Mesa's limit. A count that only a specialization constant gives is taken to be within it.
constexpr Index kMostRounds = 32;

}  // namespace

FixedValues::FixedValues(const View& view) : is_fixed_(view.function().size()) {
    const Function& function = view.function();
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        const RefSpan args = function.args(index);
        if (inst.op == Op::Variable || (inst.effect <= Effect::Partial && inst.op != Op::Load &&
                                        inst.op != Op::ArrayLength && inst.op != Op::Undef))
            is_fixed_[index] = std::ranges::all_of(args, [&](Ref arg) { return contains(arg); });
        const std::optional<Counter> counter = inst.op == Op::Loop ? counter_of(view, index) : std::nullopt;
        if (!counter) continue;
        const Ref limit =
            counter->running.low == Ref::local(counter->phi) ? counter->running.high : counter->running.low;
        const bool is_constant =
            view.module().is_constant(limit) && view.module().is_constant(counter->start);
        is_fixed_[index] = is_fixed_[counter->phi] =
            is_constant ? LoopRunner(view, index).count_rounds(kMostRounds + 1).has_value()
                        : contains(limit) && contains(counter->start);
    }
}

}  // namespace whittle::analysis
