#include "cli/comparison.hpp"
#include "cli/shared_options.hpp"
#include "spirv/edit.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"
#include "tune/device_judge.hpp"
#include "tune/report.hpp"

#include <fmt/core.h>

namespace whittle::cli {
namespace {

/// Starting a run takes a few microseconds on any GPU.
constexpr double kShortNanoseconds = 20e3;

class Tune : public Comparison {
public:
    void declare(Options& options) override {
        options.argument("IN", "A compute shader, or with --script any: GLSL, SPIR-V or SPIR-V text", a_);
        options.option("-o", "OUT", "Where the fastest module goes", output_);
        options.option("--recipe", "FILE", "Where its recipe goes (default OUT.recipe)", recipe_);
        options.option("--seconds", "N", "Try no more builds after this long (default 60)", seconds_);
        options.flag("--strip", "Drop all names, source text and line numbers", optimize_.strip);
        declare_pass_options(options, optimize_);
        declare_comparison(options);
    }

private:
    std::pair<check::Shader, check::Shader> shaders() override {
        if (output_.empty()) throw UsageError("-o is required: say where the module goes");
        if (recipe_.empty()) recipe_ = output_ + ".recipe";
        if (output_ == kStandardStream || recipe_ == kStandardStream)
            throw UsageError("-o and --recipe need files, since the report goes to standard output");
        if (!file_identity(output_).empty() && file_identity(output_) == file_identity(recipe_))
            throw UsageError("the module and the recipe are both " + output_);
        if (optimize_.hoist || optimize_.uniform_buffers)
            throw UsageError(
                "--hoist and --uniform-buffers change the interface, so the input could not stand in for a "
                "slower "
                "build");
        if (optimize_.fast_math && !options_.tolerance) options_.tolerance = check::kDefaultTolerance;
        options_.job.assumes_in_bounds = optimize_.assume_in_bounds;
        options_.rebinds = options_.needs_evidence = false;
        optimize_.specializations = constants_;

        source_ = load_valid(a_, input_, {}, diagnostics, true);
        refuse_to_replace(source_.includes);
        refuse_to_replace({&a_, 1});
        // A path that cannot be written fails now, and not after the search.
        for (const std::string& path : {output_, recipe_}) const StagedFile probe(path, "");
        driver::Diagnostics said_before;
        // This validates it with the constants baked in. The reference keeps its ASSUMEs, which steer the
        // inputs.
        driver::build(source_, {input_, {.level = Level::None, .specializations = constants_}}, said_before);
        const check::Shader shader{source_.name,
                                   spirv::specialize(spirv::Binary(source_.words), constants_, said_before)};
        return {shader, shader};
    }

    Exit compare(const check::Shader& a, const check::Shader&, check::VulkanBackend* backend,
                 const check::Scripted* scripted, check::Setting setting) override {
        if (scripted != nullptr) refuse_to_replace(scripted->script.files);
        check::JobsToTime found = scripted != nullptr ? check::jobs_to_time(a, *scripted, options_)
                                                      : check::jobs_to_time(a, *backend, options_);
        if (const Exit status = finish(setting, found.check, ""); status != Exit::Done) return status;

        const auto agrees = [&](spirv::WordSpan module, const std::string& label) {
            const check::Shader b{"its build with " + label, {module.begin(), module.end()}};
            const check::Report report = scripted != nullptr ? check::check(a, b, *scripted, options_)
                                                             : check::check(a, b, *backend, options_);
            if (report.verdict == check::Verdict::Same) return true;
            check::Setting own = setting;
            own.b = b.name;
            save(a, b, report, own);
            leave_out(label, check::summary(own, report));
            return false;
        };
        tune::DeviceJudge judge(backend->device(), std::move(found.jobs), timeout_,
                                {agrees, [this](const std::string& label, const std::string& cause) {
                                     leave_out(label, cause);
                                 }});
        const tune::Result result = search(judge);

        if (result.is_cut_short) warn("the search was cut short; --seconds gives it longer");
        if (result.input_time < kShortNanoseconds)
            warn(
                "the job takes under 20 us, which hides most gains; --groups or --script gives a larger one");
        const OptimizeOptions all = driver::with_recipe(optimize_, result.recipe);
        const std::string text =
            driver::write_recipe({all.level, all.tune_for, all.skip_passes, all.force_passes}, source_,
                                 tune::remark(setting, result));
        StagedFile module(output_, as_bytes(result.words));
        StagedFile recipe(recipe_, text);
        module.commit();
        recipe.commit();
        write_file(std::string(kStandardStream),
                   json_ ? tune::to_json(setting, result) : tune::to_text(setting, result));
        return Exit::Done;
    }

    tune::Result search(tune::Judge& judge) {
        const auto build = [&](const driver::Recipe& recipe) {
            driver::BuildOptions options{input_, driver::with_recipe(optimize_, recipe)};
            options.watch.measures = true;
            passes::Trace trace;
            driver::Diagnostics said_before;
            // Every build has the same messages. The default one runs alone, before any threads.
            spirv::Words words = driver::build(
                source_, options, recipe == driver::Recipe{} ? diagnostics : said_before, &trace);
            return tune::Build{std::move(words), std::move(trace.tally)};
        };
        std::optional<ProgressBar> bar;
        const auto on_build = [&](std::size_t done, std::size_t total) {
            (done == 1 ? bar.emplace(total) : bar.value()).advance();
        };
        const auto on_round = [&](const tune::Round& round) {
            bar.reset();
            fmt::print(stderr, "{}\n", tune::to_text(round));
        };
        return tune::search(build, judge, {std::chrono::duration<double>(seconds_), on_build, on_round},
                            diagnostics);
    }

    void refuse_to_replace(std::span<const std::string> inputs) const {
        refuse_to_replace_any(inputs, output_);
        refuse_to_replace_any(inputs, recipe_);
    }

    void warn(const std::string& message) {
        diagnostics.push_back({Severity::Warning, message, source_.name});
    }
    void leave_out(const std::string& label, const std::string& cause) {
        warn(label + " is left out: " + cause);
    }

    std::string output_;
    std::string recipe_;
    double seconds_ = 60;
    OptimizeOptions optimize_;
    driver::Input source_;
};

}  // namespace

std::unique_ptr<Command> make_tune() { return std::make_unique<Tune>(); }

}  // namespace whittle::cli
