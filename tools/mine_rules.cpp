// Finds the small integer expressions that the optimizer leaves in many modules, searches for cheaper ones,
// and prints those that it proves, as rules. docs/internals/rules.md describes it.
#include "passes/bits/synthesis/function_graph.hpp"
#include "search/cuts.hpp"
#include "search/enumerate.hpp"
#include "search/proof.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

#include <cstring>
#include <iostream>
#include <set>

namespace whittle::search {
namespace {

constexpr const char* kUsage = "usage: whittle-mine-rules SECONDS MODULE.spv...";
constexpr Machine kMachine = Machine::Literal;

struct Count {
    std::size_t modules = 0;
    std::size_t places = 0;
};

/// A rule must hold whatever is known of its operands.
Expression unconditional(Expression expression) {
    for (Input& input : expression.inputs)
        input = input.is_bool ? Input{.is_bool = true, .zeros = ~Word{1}, .high = 1} : Input{};
    return expression;
}

void count_expressions(const std::string& path, std::map<Expression, Count>& counts) {
    const std::string bytes = read_file(path);
    std::vector<std::uint32_t> words(bytes.size() / 4);
    if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * 4);
    std::map<Expression, std::size_t> places;
    const auto collect = [&](passes::Context& context, const ir::Function& function) {
        passes::FunctionGraph code(context, function, std::vector<bool>(function.size(), true));
        for_each_root(code.graph, [&](passes::Id /*root*/, const std::vector<Cut>& cuts) {
            for (const Cut& cut : cuts) {
                if (cut.expression.cost(kMachine) > 1) ++places[unconditional(cut.expression)];
            }
        });
        return false;
    };
    passes::Trace trace;
    const OptimizeResult result =
        passes::optimize(words, {.tune_for = TuneFor::Literal}, {.search = collect}, trace);
    if (result.outcome == Outcome::Failed) {
        report({Severity::Warning, "left out: " + result.diagnostics.at(0).message, path});
        return;
    }
    for (const auto& [expression, number] : places) {
        ++counts[expression].modules;
        counts[expression].places += number;
    }
}

/// With a new input in place of a constant.
Expression with_any(Expression expression, Word constant) {
    for (Step& step : expression.steps) {
        if (step == Step{ir::Op::Constant, constant})
            step = {Step::kInput, static_cast<Word>(expression.inputs.size())};
    }
    expression.inputs.push_back({.is_defined = true});
    return expression;
}

/// Each constant whose value does not matter gets a name.
std::string general_rule(Expression before, Expression after) {
    const std::size_t values = before.inputs.size();
    for (const Step& step : std::vector(before.steps)) {
        if (step.op != ir::Op::Constant || step.is_bool || before.inputs.size() == kMostInputs ||
            !prove_equal(with_any(before, step.bits), with_any(after, step.bits)).is_proved)
            continue;
        before = with_any(before, step.bits);
        after = with_any(after, step.bits);
    }
    return as_rule(before, after, values);
}

void mine(std::span<char*> arguments) {
    const std::optional<std::uint32_t> seconds =
        arguments.size() > 1 ? parse_number<std::uint32_t>(arguments[0]) : std::nullopt;
    if (!seconds) throw Error(kUsage);
    std::map<Expression, Count> counts;
    for (const char* path : arguments.subspan(1)) count_expressions(path, counts);
    if (counts.empty()) throw Error("no module has an integer expression");
    std::vector<std::pair<Expression, Count>> order(counts.begin(), counts.end());
    std::ranges::stable_sort(order, std::greater(), [](const auto& each) {
        return std::tuple(each.second.modules, each.second.places, 0 - each.first.steps.size());
    });

    std::set<std::string> printed;
    std::uint64_t work = 0;
    // Each depth gets an equal share of the time, and starts again with the most common.
    for (unsigned depth = 1; depth <= kDeepest; ++depth) {
        std::size_t searched = 0;
        for (auto& [expression, count] : order) {
            if (work >= *seconds * kWorkInSecond * depth / kDeepest) break;
            const unsigned cost = expression.cost(kMachine);
            if (count.places == 0 || (depth > 1 && cost <= depth + 1)) continue;
            ++searched;
            const std::optional<Expression> cheaper = find_cheaper(expression, kMachine, depth, work);
            if (!cheaper) continue;
            const std::string rule = general_rule(expression, *cheaper);
            if (printed.insert(rule).second)
                std::cout << "; It saves " << cost - cheaper->cost(kMachine) << " of " << cost
                          << ". Modules: " << count.modules << ", places: " << count.places << ".\n"
                          << rule << '\n';
            count = {};
        }
        std::cout << "; Depth " << depth << " searched " << searched << " of " << order.size()
                  << " expressions.\n";
    }
}

}  // namespace
}  // namespace whittle::search

int main(int argc, char** argv) {
    try {
        whittle::search::mine({argv + 1, argv + argc});
        return 0;
    } catch (const whittle::Error& error) {
        whittle::Diagnostic said = error.diagnostic();
        if (said.file.empty()) said.file = "whittle-mine-rules";
        whittle::report(said);
    } catch (const std::exception& error) {
        whittle::report({whittle::Severity::Error, error.what(), "whittle-mine-rules"});
    }
    return 1;
}
