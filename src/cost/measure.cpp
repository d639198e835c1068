#include "check/fit.hpp"
#include "check/scout.hpp"
#include "cost/tally.hpp"
#include "script/run.hpp"

namespace whittle::cost {
namespace {

using exec::FaultKind;

constexpr std::uint32_t kTriesPerRun = 8;
constexpr std::uint32_t kMostEndlessRuns = 2;
constexpr std::size_t kMostInputsKept = 8;
/// Counting adds a step to each instruction.
constexpr std::uint64_t kStepLimit = 4 * check::kStepLimit;

void warn_of_faults(const exec::Outcome& outcome, Profile& profile) {
    for (const exec::Fault& fault : outcome.faults) {
        Diagnostic warning = fault.diagnostic;
        warning.severity = Severity::Warning;
        warning.message = "in a counted run, " + warning.message;
        if (warning.file.empty()) warning.file = profile.name;
        profile.warnings.push_back(warning);
    }
}

struct Counted {
    exec::Program program;
    exec::Outcome sum;
    script::Result result;
};

Counted count_in_script(const check::Shader& shader, const std::string& entry, const script::Script& script,
                        const std::string& replaced, const CostOptions& options) {
    Counted counted{check::decode(shader, entry, exec::Probe::Counts), {}, {}};
    script::RunOptions run;
    run.replacements[replaced] = shader.words;
    run.exec.subgroup_size = options.subgroup_size;
    run.probe = exec::Probe::Counts;
    run.observer = [&](const std::string& name, const exec::Outcome& outcome) {
        if (name != replaced) return;
        if (outcome.counts.size() != counted.program.counted().size())
            throw Error(
                {Severity::Error,
                 "the script runs another entry point or specialization of it: give --entry or --spec",
                 shader.name});
        counted.sum.add(outcome);
    };
    counted.result = script::run(script, run);
    return counted;
}

}  // namespace

std::vector<Profile> measure(std::span<const check::Shader> shaders, const CostOptions& options) {
    check::JobOptions job = options.job;
    job.for_executor = true;
    check::Plan plan = check::make_plan(shaders.front(), shaders.back(), job);
    // So that an edit to the code leaves the inputs as they were.
    plan.literals = {};

    std::vector<exec::Program> programs;
    std::vector<exec::Program> watched;
    for (const check::Shader& shader : shaders) {
        const std::string& entry = programs.empty() ? plan.a.entry : plan.b.entry;
        programs.push_back(check::decode(shader, entry, exec::Probe::Counts));
        watched.push_back(check::decode(shader, entry, exec::Probe::Comparisons));
    }
    if (programs.front().stage() != programs.back().stage())
        throw Error(
            {Severity::Error, "it is of another stage than " + shaders.front().name, shaders.back().name});
    // Inputs are mended for the one that has ASSUMEs, which a build has lost.
    if (!check::has_assumed_comparisons(watched.front())) std::swap(watched.front(), watched.back());
    check::Scout scout(plan, std::move(watched), options.seed, options.runs);

    std::vector<std::optional<exec::Program>> imitations;
    for (const check::Shader& shader : shaders) {
        const std::string& entry = imitations.empty() ? plan.a.entry : plan.b.entry;
        const std::optional<check::Shader> imitation = as_after_driver(shader);
        imitations.push_back(imitation ? std::optional(check::decode(*imitation, entry, exec::Probe::Counts))
                                       : std::nullopt);
    }
    std::vector<exec::Outcome> sums(shaders.size());
    std::vector<exec::Outcome> imitated_sums(shaders.size());
    std::uint32_t runs = 0;
    std::uint32_t endless_runs = 0;
    std::string refusal;
    std::vector<check::Case> inputs;
    for (std::uint64_t tries = 0; runs < options.runs && tries < std::uint64_t{options.runs} * kTriesPerRun &&
                                  endless_runs < kMostEndlessRuns;
         ++tries) {
        const check::Case input = scout.generate();
        std::vector<exec::Outcome> outcomes;
        for (const exec::Program& program : programs) {
            check::Case copy = input;
            check::Ran ran = check::run_in_place(plan, program, copy, {options.subgroup_size, kStepLimit});
            const exec::Fault* fatal = ran.fault_from(FaultKind::UndefinedChoice);
            if (fatal != nullptr && std::ranges::count(ran.invocations.endings, exec::Ending::Faulted) * 2 >=
                                        std::ssize(ran.invocations.endings)) {
                endless_runs += fatal->kind == FaultKind::StepLimit ? 1 : 0;
                refusal = fatal->diagnostic.message;
                break;
            }
            outcomes.push_back(std::move(ran.outcome));
        }
        if (outcomes.size() != programs.size()) continue;
        ++runs;
        if (inputs.size() < kMostInputsKept) inputs.push_back(input);
        for (std::size_t i = 0; i < sums.size(); ++i) {
            sums[i].add(outcomes[i]);
            check::Case copy = input;
            if (imitations[i])
                imitated_sums[i].add(
                    check::run_in_place(plan, *imitations[i], copy, {options.subgroup_size, kStepLimit})
                        .outcome);
        }
    }
    if (runs == 0) {
        throw Unsupported(
            {Severity::Error,
             "on every generated input, " + refusal + "; --data or --script gives an input of your own",
             shaders.front().name});
    }
    for (std::size_t i = 0; i < shaders.size(); ++i)
        check::require_fit(plan, programs[i], inputs, shaders[i].name);
    std::vector<Profile> profiles;
    for (std::size_t i = 0; i < sums.size(); ++i) {
        profiles.push_back(tally(shaders[i], programs[i], sums[i]));
        profiles.back().runs = runs;
        if (imitations[i]) profiles.back().estimates = estimate(*imitations[i], imitated_sums[i]);
        profiles.back().is_partial = endless_runs != 0;
        if (endless_runs != 0 && i == 0)
            profiles.back().warnings.push_back(
                {Severity::Warning,
                 "on some generated inputs it was still running at the step limit, and those are not counted",
                 shaders[i].name});
        advise(shaders[i], programs[i], sums[i], options.subgroup_size, profiles.back());
    }
    return profiles;
}

Profile measure(const check::Shader& shader, const script::Script& script, const std::string& replaced,
                const CostOptions& options) {
    const std::vector<spirv::reflection::EntryPoint> entries = spirv::reflect(shader.words).entry_points;
    if (options.job.entry.empty() && entries.size() != 1)
        throw Unsupported(
            {Severity::Error, "there is not just one entry point: choose one with --entry", shader.name});
    const std::string entry = options.job.entry.empty() ? entries[0].name : options.job.entry;
    const auto [program, sum, result] = count_in_script(shader, entry, script, replaced, options);
    if (result.ended_by) throw Error(result.failures.back());
    if (sum.invocations == 0)
        throw Unsupported({Severity::Error, "the script never runs " + replaced, script.name});
    if (check::mostly_dropped(sum.stores)) {
        throw Unsupported({Severity::Error,
                           "nearly all stores of " + replaced +
                               " fall outside their buffer or image: make it larger, or the RUN smaller",
                           script.name});
    }
    Profile profile = tally(shader, program, sum);
    profile.runs = 1;
    if (const std::optional<check::Shader> imitation = as_after_driver(shader)) {
        const Counted imitated = count_in_script(*imitation, entry, script, replaced, options);
        profile.estimates = estimate(imitated.program, imitated.sum);
    }
    advise(shader, program, sum, options.subgroup_size, profile);
    warn_of_faults(sum, profile);
    for (Diagnostic failure : result.failures) {
        failure.severity = Severity::Warning;
        profile.warnings.push_back(failure);
    }
    return profile;
}

}  // namespace whittle::cost
