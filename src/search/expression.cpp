#include "search/expression.hpp"

#include "spirv/evaluate.hpp"
#include "spirv/grammar.hpp"

#include <algorithm>

namespace whittle::search {

using ir::Op;

namespace {

std::string spell(const Expression& expression, const Step& step, std::size_t first_constant) {
    if (step.op == Step::kInput)
        return step.bits < first_constant ? std::string{"xyzw"[step.bits]}
                                          : std::string{'#', "abcd"[step.bits - first_constant]};
    if (step.op == Op::Constant && step.is_bool) return step.bits != 0 ? "true" : "false";
    if (step.op == Op::Constant) return std::to_string(static_cast<std::int32_t>(step.bits));
    std::string text = '(' + std::string(spirv::info(step.op).name);
    for (std::size_t i = 0; i < step.count; ++i)
        text += ' ' + spell(expression, expression.steps[step.args[i]], first_constant);
    return text + ')';
}

}  // namespace

std::uint8_t Expression::add(const Step& step) {
    const auto number = static_cast<std::size_t>(std::ranges::find(steps, step) - steps.begin());
    if (number == steps.size()) steps.push_back(step);
    return static_cast<std::uint8_t>(number);
}

unsigned Expression::cost(Machine machine) const {
    unsigned total = 0;
    for (const Step& step : steps) total += step.count != 0 ? passes::WordGraph::price(step.op, machine) : 0;
    return total;
}

std::optional<Word> Expression::evaluate(const Inputs& values) const {
    SmallVector<std::optional<Word>, 32> results;
    for (const Step& step : steps) {
        std::optional<Word> result = step.op == Step::kInput ? values[step.bits] : step.bits;
        spirv::Scalars args;
        for (std::size_t i = 0; i < step.count; ++i) {
            const std::optional<Word> arg = results[step.args[i]];
            args[i] = {arg.value_or(0), steps[step.args[i]].is_bool ? 1U : 32U};
            // A select does not look at the side that it leaves.
            if (!arg && (step.op != Op::Select || i == 0 || i == 2 - args[0].bits)) result.reset();
        }
        if (result && step.count != 0) {
            const std::optional<std::uint64_t> value = spirv::evaluate(step.op, step.is_bool ? 1 : 32, args);
            result = value ? std::optional(static_cast<Word>(*value)) : std::nullopt;
        }
        results.push_back(result);
    }
    return results.back();
}

std::string as_rule(const Expression& before, const Expression& after, std::size_t first_constant) {
    return spell(before, before.steps.back(), first_constant) + " => " +
           spell(after, after.steps.back(), first_constant);
}

}  // namespace whittle::search
