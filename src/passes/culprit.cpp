// Finds the pass or the rule that made a build wrong, by stopping the build after fewer and fewer steps.
#include "passes/rules/rule.hpp"
#include "passes/trace.hpp"

#include <map>

namespace whittle::passes {

std::optional<Culprit> find_culprit(std::span<const std::uint32_t> words, const OptimizeOptions& options,
                                    const std::function<bool(std::span<const std::uint32_t>)>& is_wrong) {
    // Most steps change nothing, and a verdict can take long.
    std::map<std::vector<std::uint32_t>, bool> verdicts;
    Trace trace;
    const auto goes_wrong = [&](const Watch& watch, std::optional<Pass> skipped = {}) {
        OptimizeOptions own = options;
        if (skipped) own.skip_passes.emplace_back(kPasses[number(*skipped)].name);
        const auto [found, is_new] = verdicts.try_emplace(optimize(words, own, watch, trace = {}).words);
        if (is_new) found->second = found->first.empty() || is_wrong(found->first);
        return found->second;
    };
    if (options.level == Level::None || !goes_wrong({})) return std::nullopt;
    Watch watch{.most_steps = trace.steps, .inlines_sparingly = trace.inlined_sparingly};

    // It runs after the last step, wherever that is.
    Pass pass = Pass::avoid_driver_faults;
    std::string rule;
    if (goes_wrong({}, pass)) {
        std::uint64_t first = 0;
        for (std::uint64_t wrong = watch.most_steps; first < wrong;) {
            watch.most_steps = first + (wrong - first) / 2;
            goes_wrong(watch) ? wrong = watch.most_steps : first = watch.most_steps + 1;
        }
        watch.most_steps = first;
        goes_wrong(watch);
        if (!trace.last_pass) return Culprit{};
        pass = *trace.last_pass;
        // A right rule can be what makes a wrong pass keep its result.
        watch.without = trace.last_rule;
        if (watch.without != nullptr && !goes_wrong(watch)) {
            pass = pass_of(watch.without->set);
            rule = watch.without->text;
        }
    }
    return Culprit{kPasses[number(pass)].name, rule, !goes_wrong({}, pass)};
}

std::string to_string(const Culprit& culprit) {
    if (culprit.pass.empty()) return "no pass causes it: reading and writing the module is enough";
    return "the first pass to cause it is " + culprit.pass +
           (culprit.rule.empty() ? "" : ", with the rule `" + culprit.rule + '`') +
           (culprit.is_avoidable ? "; --skip-pass " + culprit.pass + " avoids it"
                                 : "; skipping that pass alone does not avoid it");
}

}  // namespace whittle::passes
