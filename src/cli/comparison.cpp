#include "cli/comparison.hpp"

#include "check/repro.hpp"
#include "cli/shared_options.hpp"
#include "coverage/emulate.hpp"
#include "media/texels.hpp"
#include "spirv/coverage.hpp"
#include "spirv/edit.hpp"
#include "spirv/members.hpp"
#include "support/decimal.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace whittle::cli {
namespace {

/// A coverage mask and its emulation read other built-ins, so generated inputs cannot be the same for both.
void match_emulation(check::Shader& shader, const check::Shader& other, driver::Diagnostics& diagnostics) {
    const spirv::Emulation emulation = spirv::read_emulation(spirv::Binary(other.words));
    if (emulation == spirv::Emulation::None || !spirv::mentions_coverage(spirv::Binary(shader.words))) return;
    try {
        shader.words = coverage::emulate(spirv::Binary(shader.words), emulation == spirv::Emulation::Rate);
    } catch (const Error&) {
        driver::rethrow_in(shader.name);
    }
    diagnostics.push_back(
        {Severity::Warning,
         "it is compared as --coverage=emulate builds it; --script compares the draws themselves",
         shader.name});
}

}  // namespace

void declare_job_options(Options& options, check::JobOptions& job, std::uint64_t& seed) {
    options.option("--seed", "S", "Which inputs (default 0)", seed);
    options.option("--entry", "NAME", "The entry point, if there are several; `check` takes each", job.entry);
    options.option("--groups", "X[,Y[,Z]]", "Workgroups (default: about 1,024 invocations)",
                   [&job](const std::string& text) {
                       job.groups = check::parse_groups(text);
                       if (!job.groups) throw UsageError("'" + text + "' is not one to three numbers from 1");
                   });
    options.option("--words", "N", "The size of a buffer that ends in a runtime array (default 65536)",
                   job.words, 1U);
    options.option(
        "--image-size", "[WHERE=]W[,H[,D]]",
        "The size of one image, or of each; D counts slices or layers (default 64,64,2)",
        [&job](const std::string& text) {
            const std::size_t first = text.find('=') + 1;
            const std::optional<check::Extent> size = check::parse_groups(text.substr(first));
            if (!size) throw UsageError("'" + text.substr(first) + "' is not one to three numbers from 1");
            if (first != 0) return job.sizes.push_back({std::string(trim(text.substr(0, first - 1))), *size});
            job.image_size = size;
        });
    options.option(
        "--data", "WHERE=VALUES",
        "A member, as in push.size=640,480; the first words of [SET.]BINDING or push, as in "
        "2=300,-1,0xFF,1.5; or "
        "the file of a buffer or an image, as in 2=@photo.png",
        [&job](const std::string& text) {
            const std::size_t equals = text.find('=');
            const std::string_view where = trim(std::string_view(text).substr(0, equals));
            if (equals != std::string::npos && text[equals + 1] == '@') {
                const std::string path = text.substr(equals + 2);
                if (where.empty() || path.empty()) throw UsageError("'" + text + "' is not WHERE=@FILE");
                return job.files.push_back({std::string(where), path, read_file(path), media::read_texels});
            }
            const bool has_name =
                where != "push" && where.find_first_not_of("0123456789.") != std::string_view::npos;
            if (has_name && spirv::is_member_assignment(text)) return job.members.push_back(text);
            const auto given = check::parse_given_words(text);
            if (!given)
                throw UsageError("'" + text +
                                 "' is not BLOCK.MEMBER=VALUES, nor BINDING, SET.BINDING or push, then = and "
                                 "32-bit numbers");
            job.given.push_back(*given);
        });
}

void declare_subgroup_option(Options& options, std::uint32_t& size) {
    options.option("--subgroup-size", "N", "On the CPU: 4, 8, 16, 32 (the default) or 64",
                   [&size](const std::string& text) {
                       size = parse_number<std::uint32_t>(text).value_or(0);
                       if (size < 4 || size > 64 || !std::has_single_bit(size))
                           throw UsageError("'" + text + "' is not 4, 8, 16, 32 or 64");
                   });
}

namespace {

/// Returns the warnings about constants that the input lacks.
driver::Diagnostics bake(driver::Input& input, const driver::InputOptions& options,
                         std::span<const Specialization> constants, driver::Diagnostics& diagnostics) {
    driver::Diagnostics warnings;
    if (constants.empty()) return warnings;
    try {
        input.words = spirv::specialize(spirv::Binary(input.words), constants, warnings);
    } catch (const Error&) {
        driver::rethrow_in(input.name);
    }
    input.opcodes.clear();
    driver::validate_input(input, options.target, diagnostics);
    return warnings;
}

}  // namespace

driver::Input load_valid(const std::string& path, const driver::InputOptions& options,
                         std::span<const Specialization> constants, driver::Diagnostics& diagnostics,
                         bool is_run) {
    driver::Input input = driver::load_input(path, options, diagnostics);
    if (is_run) {
        require_runnable(input, options.target, diagnostics);
    } else if (const spirv::Validation validation = require_sound(input, options.target, diagnostics);
               !validation.valid()) {
        diagnostics.push_back({Severity::Warning, "not validated: " + validation.message, input.name});
    }
    driver::take_diagnostics(bake(input, options, constants, diagnostics), input.name, diagnostics);
    return input;
}

driver::Input load_second(const std::string& path, const driver::InputOptions& options,
                          std::span<const Specialization> constants, driver::Diagnostics& diagnostics) {
    driver::Input input = load_valid(path, options, {}, diagnostics, true);
    bake(input, options, constants, diagnostics);
    return input;
}

std::optional<passes::Culprit> find_culprit(
    const driver::Input& input, const driver::BuildOptions& build, check::CheckOptions options,
    const std::function<check::Report(const check::Shader& built, const check::CheckOptions&)>& compare) {
    options.shrinks = options.needs_evidence = false;
    try {
        return driver::find_culprit(input, build, [&](spirv::WordSpan words) {
            return compare({"its build", {words.begin(), words.end()}}, options).difference.has_value();
        });
    } catch (const vulkan::Timeout&) {
        throw;
    } catch (const Unsupported&) {
        return std::nullopt;  // the difference stands, though a build on the way to it cannot run
    }
}

bool has_build_flags(const OptimizeOptions& optimize) {
    return optimize.fast_math || optimize.hoist || optimize.uniform_buffers || optimize.gather ||
           !optimize.skip_passes.empty() || !optimize.force_passes.empty() ||
           optimize.tune_for != TuneFor::Any;
}

void refuse_build_flags(bool has_level, const OptimizeOptions& optimize) {
    if (has_level || has_build_flags(optimize))
        throw UsageError(
            "-O, -Os, --fast-math, --hoist, --uniform-buffers, --gather, --tune-for, --force-pass and "
            "--skip-pass say how to build B from A, so they cannot go with a second shader");
}

check::Shader own_build(const driver::Input& input, const driver::BuildOptions& build,
                        driver::Diagnostics& diagnostics) {
    driver::Diagnostics of_build;
    spirv::Words optimized = driver::build(input, build, of_build);
    for (const Diagnostic& diagnostic : of_build) {
        if (std::ranges::count(diagnostics, diagnostic.message, &Diagnostic::message) == 0)
            diagnostics.push_back(diagnostic);
    }
    return {"its optimized build", std::move(optimized)};
}

void refuse_to_save_over(const std::string& save, const std::string& a, const std::string& b) {
    if (save == kStandardStream) throw UsageError("--save needs a file");
    for (const std::string& input : {a, b}) {
        if (!save.empty() && !input.empty() && !file_identity(save).empty() &&
            file_identity(save) == file_identity(input))
            throw UsageError("--save: " + save + " would replace an input");
    }
}

std::string save_repro(const std::string& save, const std::string& a, driver::Diagnostics& diagnostics,
                       const std::function<std::string()>& script) {
    const std::string name = a == kStandardStream ? "stdin" : to_path(a).filename().string();
    std::string path = save.empty() ? name + ".repro.amber" : save;
    try {
        write_file(path, script());
        return path;
    } catch (const Error& error) {
        diagnostics.push_back(
            {Severity::Warning, std::string("the difference is not saved: ") + error.what(), path});
        return {};
    }
}

void declare_backend_option(Options& options, bool& on_vulkan) {
    options.option("--on", "cpu|vulkan", "Where to run (default cpu)", [&on_vulkan](const std::string& text) {
        if (text != "cpu" && text != "vulkan") throw UsageError("'" + text + "' is not cpu or vulkan");
        on_vulkan = text == "vulkan";
    });
}

void end_after_timeout(const driver::Diagnostics& diagnostics) {
    for (const Diagnostic& diagnostic : diagnostics) report(diagnostic);
    std::_Exit(static_cast<int>(Exit::NoVerdict));
}

void Comparison::declare_comparison(Options& options) {
    options.option("--device", "DEVICE", "The Vulkan device's index, or a part of its name", device_);
    options.option("--timeout", "SECONDS", "Give up on a run after this long (default 20)", timeout_, 0.001);
    options.flag("--json", "Print the result as JSON", json_);
    options.option("--save", "FILE",
                   "Where a script that repeats a difference goes (default A.repro.amber, here)", save_);

    options.group("Inputs");
    options.option("--script", "FILE", "Run this AmberScript, not generated inputs", script_);
    options.option("--shader", "NAME", "The script's shader that A and B stand for", shader_);
    options.option("--runs", "N", "How many inputs to compare on (default 32)", options_.runs, 1U);
    declare_job_options(options, options_.job, options_.seed);
    options.option("--tolerance", "T", "The relative difference allowed in floats; 0 is bit for bit",
                   [this](const std::string& text) {
                       const double tolerance = parse_decimal<double>(text).value_or(-1);
                       if (!(tolerance >= 0 && tolerance < 1))
                           throw UsageError("'" + text + "' is not a number from 0 and below 1");
                       options_.tolerance = tolerance;
                   });
    declare_spec_option(options, constants_);
    declare_input_options(options, input_);
}

Exit Comparison::run() {
    if (!on_vulkan_ && !device_.empty()) throw UsageError("--device needs --on vulkan");
    if (script_.empty() && !shader_.empty()) throw UsageError("--shader needs --script");
    const check::CheckOptions usual;
    const check::JobOptions& job = options_.job;
    if (!script_.empty() &&
        (job.groups || job.has_given_data() || !job.entry.empty() || !save_.empty() ||
         job.words != usual.job.words || options_.runs != usual.runs || options_.seed != usual.seed))
        throw UsageError(
            "--runs, --seed, --entry, --groups, --words, --image-size, --data and --save are for generated "
            "inputs, so "
            "they cannot go with --script");
    refuse_to_save_over(save_, a_, b_);
    auto [a, b] = shaders();
    if (script_.empty()) {
        match_emulation(a, b, diagnostics);
        match_emulation(b, a, diagnostics);
    }
    check::Setting setting{a.name, b.name, check::kExecutorDevice, check::kExecutorDriver, options_.seed};
    std::optional<script::Script> script;
    std::optional<check::Scripted> scripted;
    if (!script_.empty()) {
        setting.script = script.emplace(script::load(script_, input_, diagnostics)).name;
        scripted.emplace(
            check::Scripted{*script, script::choose_shader(*script, shader_, a_, a.words).name, {}});
    }
    if (!on_vulkan_) return compare(a, b, nullptr, scripted ? &*scripted : nullptr, setting);

    check::VulkanBackend backend(vulkan::Device(device_), timeout_);
    setting.device = backend.device().name();
    setting.driver = backend.device().driver();
    if (scripted) {
        scripted->run.device = &backend.device();
        scripted->run.timeout_seconds = timeout_;
    }
    try {
        return compare(a, b, &backend, scripted ? &*scripted : nullptr, setting);
    } catch (const vulkan::Timeout& timeout) {
        diagnostics.push_back({Severity::Error, "no verdict: " + timeout.diagnostic().message, a.name});
        end_after_timeout(diagnostics);
    }
}

void Comparison::save(const check::Shader& a, const check::Shader& b, const check::Report& report,
                      check::Setting& setting) {
    if (!report.difference || !script_.empty()) return;
    setting.saved = save_repro(save_, a_, diagnostics,
                               [&] { return check::write_repro(a, b, options_, report, on_vulkan_); });
}

Exit Comparison::finish(const check::Setting& setting, const check::Report& report,
                        const std::string& output) {
    diagnostics.insert(diagnostics.end(), report.faults.begin(), report.faults.end());
    for (const std::string& warning : report.warnings)
        diagnostics.push_back({Severity::Warning, warning, setting.a});
    const bool same = report.verdict == check::Verdict::Same;
    if (!same) diagnostics.push_back({Severity::Error, check::summary(setting, report), setting.a});
    if (same || json_) write_file(std::string(kStandardStream), output);
    return same ? Exit::Done : report.difference ? Exit::Failed : Exit::NoVerdict;
}

}  // namespace whittle::cli
