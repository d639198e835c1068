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
        if (skipped) own.skip_passes.emplace_back(name_of(*skipped));
        const auto [found, is_new] = verdicts.try_emplace(optimize(words, own, watch, trace = {}).words);
        if (is_new) found->second = found->first.empty() || is_wrong(found->first);
        return found->second;
    };
    if (options.level == Level::None || !goes_wrong({})) return std::nullopt;
    Watch watch{.most_steps = trace.steps, .inlines_sparingly = trace.inlined_sparingly};
    std::uint64_t first = 0;
    for (std::uint64_t wrong = watch.most_steps; first < wrong;) {
        watch.most_steps = first + (wrong - first) / 2;
        goes_wrong(watch) ? wrong = watch.most_steps : first = watch.most_steps + 1;
    }
    watch.most_steps = first;
    const bool is_wrong_unspelled = goes_wrong(watch, Pass::avoid_driver_faults);
    std::optional<Trace::Step> step = trace.last_step;
    // The passes that run after the last step may be what goes wrong on its result.
    watch.finishes = false;
    if (!goes_wrong(watch) && (!step || step->within != Pass::remove_blocks))
        step = {is_wrong_unspelled ? Pass::remove_blocks : Pass::avoid_driver_faults, nullptr, {}};
    if (!step) return Culprit{};

    // A right rule can be what makes a wrong pass keep its result.
    const bool is_avoidable = !goes_wrong({}, step->pass);
    if (!is_avoidable && step->within && !goes_wrong({}, step->within))
        return Culprit{name_of(*step->within), {}, {}, true};
    return Culprit{name_of(step->pass), std::string(step->rule != nullptr ? step->rule->text : ""),
                   step->within.value_or(step->pass) != step->pass ? name_of(*step->within) : "",
                   is_avoidable};
}

std::string to_string(const Culprit& culprit) {
    if (culprit.pass.empty()) return "no pass causes it: reading and writing the module is enough";
    return "the first pass to cause it is " + culprit.pass +
           (culprit.rule.empty() ? "" : ", with the rule `" + culprit.rule + '`') +
           (culprit.within.empty() ? "" : ", as a part of " + culprit.within) +
           (culprit.is_avoidable ? "; --skip-pass " + culprit.pass + " avoids it"
                                 : "; skipping that pass alone does not avoid it");
}

}  // namespace whittle::passes
