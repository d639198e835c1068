#include "cli/comparison.hpp"

#include "cli/shared_options.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"

#include <cstdlib>

namespace whittle::cli {

void Comparison::declare_comparison(Options& options) {
    options.option("--device", "DEVICE", "The Vulkan device's index, or a part of its name", device_);
    options.option("--timeout", "SECONDS", "Give up on a run after this long (default 20)", timeout_, 0.001);
    options.flag("--json", "Print the result as JSON", json_);

    options.group("Inputs");
    options.option("--runs", "N", "How many inputs to compare on (default 32)", options_.runs, 1U);
    options.option("--seed", "S", "Which inputs (default 0)", options_.seed);
    options.option("--entry", "NAME", "The entry point, if there are several", options_.job.entry);
    options.option("--groups", "X[,Y[,Z]]", "Workgroups (default: about 1,024 invocations)",
                   [this](const std::string& text) {
                       options_.job.groups = check::parse_groups(text);
                       if (!options_.job.groups)
                           throw UsageError("'" + text + "' is not one to three numbers from 1");
                   });
    options.option("--words", "N", "The size of a buffer that ends in a runtime array (default 65536)",
                   options_.job.words, 1U);
    options.option(
        "--data", "WHERE=WORDS", "The first words of BINDING, SET.BINDING or push: 2=300,-1,0xFF,1.5",
        [this](const std::string& text) {
            const auto given = check::parse_given_words(text);
            if (!given)
                throw UsageError("'" + text +
                                 "' is not BINDING, SET.BINDING or push, then = and 32-bit numbers");
            options_.job.given.push_back(*given);
        });
    options.option("--tolerance", "T", "The relative difference allowed in floats; 0 is bit for bit",
                   [this](const std::string& text) {
                       const double tolerance = parse_number<double>(text).value_or(-1);
                       if (!(tolerance >= 0 && tolerance < 1))
                           throw UsageError("'" + text + "' is not a number from 0 and below 1");
                       options_.tolerance = tolerance;
                   });
    declare_input_options(options, input_);
}

driver::Input Comparison::load(const std::string& path) {
    driver::Input input = driver::load_input(path, input_, diagnostics);
    const spirv::Validation validation = driver::validate_input(input, input_.target, diagnostics);
    if (!validation.valid())
        diagnostics.push_back({Severity::Warning, "not validated: " + validation.message, input.name});
    return input;
}

std::pair<check::Shader, check::Shader> Comparison::shaders() {
    driver::Input a = load(a_);
    driver::Input b = load(b_);
    return {{a.name, std::move(a.words)}, {b.name, std::move(b.words)}};
}

Exit Comparison::run() {
    const auto [a, b] = shaders();
    check::VulkanBackend backend(vulkan::Device(device_), timeout_);
    try {
        return compare(a, b, backend,
                       {a.name, b.name, backend.device().name(), backend.device().driver(), options_.seed});
    } catch (const vulkan::Timeout& timeout) {
        diagnostics.push_back({Severity::Error, "no verdict: " + timeout.diagnostic().message, a.name});
        for (const Diagnostic& diagnostic : diagnostics) report(diagnostic);
        std::_Exit(static_cast<int>(Exit::NoVerdict));
    }
}

Exit Comparison::finish(const check::Setting& setting, const check::Report& report,
                        const std::string& output) {
    for (const std::string& warning : report.warnings)
        diagnostics.push_back({Severity::Warning, warning, setting.a});
    const bool same = report.verdict == check::Verdict::Same;
    if (!same) diagnostics.push_back({Severity::Error, check::summary(setting, report), setting.a});
    if (same || json_) write_file(std::string(kStandardStream), output);
    return same ? Exit::Done : report.difference ? Exit::Failed : Exit::NoVerdict;
}

}  // namespace whittle::cli
