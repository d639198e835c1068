#include <whittle/optimize.hpp>

#include "check/scripted.hpp"
#include "mutate/campaign.hpp"
#include "script/run.hpp"
#include "support/files.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <atomic>
#include <set>

namespace whittle::mutate {

Test check_test(const check::Shader& original, const check::CheckOptions& options) {
    check::CheckOptions quick = options;
    // Code that no run reaches shows in its mutants.
    quick.shrinks = quick.needs_evidence = false;
    return [original, quick](spirv::WordSpan module) {
        const check::Report report =
            check::check_on_cpu(original, {"the mutant", {module.begin(), module.end()}}, quick);
        if (report.verdict == check::Verdict::None && std::ranges::equal(module, original.words))
            throw Unsupported({Severity::Error, "no verdict: " + report.reason, original.name});
        return std::string(report.difference ? "different" : "");
    };
}

Test script_test(const script::Script& script, const std::string& replaced, std::uint32_t subgroup_size) {
    struct Original {
        std::set<exec::FaultKind> faults;
        std::uint64_t steps = 0;  // the most in one dispatch
    };
    return [&script, replaced, subgroup_size,
            original = std::make_shared<std::optional<Original>>()](spirv::WordSpan module) {
        Original seen;
        script::RunOptions options;
        options.replacements[replaced] = module;
        options.stops_at_failure = true;
        options.exec.subgroup_size = subgroup_size;
        options.observer = [&](const std::string&, const exec::Outcome& outcome) {
            seen.steps = std::max(seen.steps, outcome.steps);
        };
        const Original* first = *original ? &**original : nullptr;
        if (first != nullptr)
            options.exec.step_limit = std::min(options.exec.step_limit, 10 * first->steps + 10000);
        const script::Result result = script::run(script, options);
        if (!result.passed()) return to_string(result.failures[0]);
        for (const exec::Fault& fault : result.warnings) {
            if (first != nullptr && !first->faults.contains(fault.kind)) return fault.diagnostic.message;
            seen.faults.insert(fault.kind);
        }
        if (first == nullptr) *original = seen;
        return std::string();
    };
}

Test comparing_script_test(const script::Script& script, const std::string& replaced,
                           const check::Shader& original, const check::CheckOptions& options) {
    // The script alone comes first, since it cuts an endless mutant short.
    return [&script, replaced, original, options,
            alone = script_test(script, replaced, options.subgroup_size)](spirv::WordSpan module) {
        if (std::string failure = alone(module); !failure.empty()) return failure;
        const check::Report report = check::check(original, {"the mutant", {module.begin(), module.end()}},
                                                  check::Scripted{script, replaced, {}}, options);
        if (report.verdict == check::Verdict::None && std::ranges::equal(module, original.words))
            throw Unsupported({Severity::Error, "no verdict: " + report.reason, original.name});
        return std::string(report.difference ? "different" : "");
    };
}

Test command_test(const std::string& command, std::optional<double> seconds) {
    struct State {
        TemporaryFolder folder;
        std::atomic<std::uint32_t> files{0};
        std::optional<double> seconds;
    };
    const auto state = std::make_shared<State>();
    state->seconds = seconds;
    return [command, state](spirv::WordSpan module) {
        const std::uint32_t number = state->files++;
        const std::string path = state->folder.path(std::to_string(number) + ".spv");
        // A driver must not see the ASSUMEs.
        write_file(path, as_bytes(optimize(module, {Level::None, false, false, {}}).words));
        std::string line = command;
        const std::string quoted = quote_for_shell(path);
        for (std::size_t at = 0; (at = line.find("{}", at)) != std::string::npos; at += quoted.size())
            line.replace(at, 2, quoted);
        const ShellResult result = run_shell(line, {"WHITTLE_MUTANT", path}, state->seconds,
                                             number == 0 ? state->folder.path("log") : "");
        std::remove(path.c_str());
        if (number == 0 && !state->seconds) state->seconds = 10 * result.seconds + 2;
        if (!result.status) return std::string("it ran out of time");
        if (*result.status == 0) return std::string();
        const std::string log = number == 0 ? read_file(state->folder.path("log")) : "";
        return "it exits with " + std::to_string(*result.status) +
               (log.empty() ? "" : ":\n" + log.substr(log.size() - std::min<std::size_t>(log.size(), 2000)));
    };
}

}  // namespace whittle::mutate
