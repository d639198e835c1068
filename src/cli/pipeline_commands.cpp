// `check`, `cost` and `bench` on a pipeline, which they draw before and after it is linked.
#include "cli/comparison.hpp"
#include "cli/pipeline_input.hpp"
#include "cost/pipeline.hpp"
#include "spirv/edit.hpp"
#include "support/decimal.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace whittle::cli {
namespace {

class PipelineCommand : public Command {
protected:
    void declare_shared(Options& options) {
        options.flag("--pipeline", "The files are the stages of one pipeline", [] {});
        options.option("--device", "DEVICE", "The Vulkan device's index, or a part of its name", device_);
        options.flag("--json", "Print the result as JSON", json_);
        options.group("Inputs");
        options.option("--runs", "N", "How many inputs to draw (default 8)", options_.runs, 1U);
        declare_job_options(options, options_.job, options_.seed);
        input_.declare(options);
    }

    /// The first has the stages as they are written, or else as `build` makes each.
    check::Pipelines load(bool builds_apart) {
        if (options_.job.groups || !options_.job.entry.empty())
            throw UsageError("--groups and --entry are for one shader, not a pipeline");
        const driver::Pipeline pipeline = input_.load(diagnostics);
        LinkResult linked = driver::link_pipeline(pipeline, input_.link, diagnostics);
        locations_ = {linked.locations_before, linked.locations_after};
        check::Pipelines both{{}, {}, input_.link};
        for (std::size_t i = 0; i < pipeline.stages.size(); ++i) {
            const driver::Input& input = pipeline.stages[i].input;
            if (!pipeline.stages[i].validation.valid())
                throw Unsupported({Severity::Error, "a module must be validated to be run", input.name});
            driver::Diagnostics said_before;
            const OptimizeOptions& optimize = input_.link.optimize;
            both.a.push_back(
                {input.name, builds_apart ? driver::build(input, {pipeline.options, optimize}, said_before)
                                          : spirv::specialize(spirv::Binary(input.words),
                                                              optimize.specializations, said_before)});
            both.b.push_back({input.name + ", linked", std::move(linked.modules[i])});
        }
        return both;
    }

    PipelineInput input_;
    check::CheckOptions options_{.job = {}, .runs = 8, .tolerance = {}};
    std::array<std::uint32_t, 2> locations_{};
    std::string device_;
    bool json_ = false;
};

class PipelineComparison : public PipelineCommand {
public:
    explicit PipelineComparison(bool times) : times_(times), on_vulkan_(times), builds_apart_(times) {}

    void declare(Options& options) override {
        if (times_) {
            options.option("--samples", "N", "How often to time each (default 200)", samples_, 1U);
        } else {
            declare_backend_option(options, on_vulkan_);
            options.flag("--apart", "Compare with the stages as `build` makes them, not as they are written",
                         builds_apart_);
        }
        options.option("--timeout", "SECONDS", "Give up on a run after this long (default 20)", timeout_,
                       0.001);
        options.option("--tolerance", "T", "The relative difference allowed in floats; 0 is bit for bit",
                       [this](const std::string& text) {
                           options_.tolerance = parse_decimal<double>(text).value_or(-1);
                           if (!(options_.tolerance >= 0 && options_.tolerance < 1))
                               throw UsageError("'" + text + "' is not a number from 0 and below 1");
                       });
        declare_shared(options);
    }

    Exit run() override {
        if (!on_vulkan_ && !device_.empty()) throw UsageError("--device needs --on vulkan");
        if (!options_.tolerance && (on_vulkan_ || input_.link.optimize.fast_math))
            options_.tolerance = check::kDefaultTolerance;
        const check::Pipelines pipelines = load(builds_apart_);
        check::Setting setting{"", "the linked pipeline", check::kExecutorDevice, check::kExecutorDriver,
                               options_.seed};
        for (const check::Shader& stage : pipelines.a)
            setting.a += (setting.a.empty() ? "" : " + ") + stage.name;
        std::optional<check::VulkanBackend> backend;
        if (on_vulkan_) {
            setting.device = backend.emplace(vulkan::Device(device_), timeout_).device().name();
            setting.driver = backend->device().driver();
        }
        try {
            if (backend && times_) {
                const check::BenchReport report = check::bench(pipelines, options_, *backend, samples_);
                return finish(setting, report.check,
                              json_ ? check::to_json(setting, report) : check::to_text(setting, report));
            }
            const check::Report report = check::check(pipelines, options_, backend ? &*backend : nullptr);
            return finish(setting, report,
                          json_ ? check::to_json(setting, report) : check::summary(setting, report) + '\n');
        } catch (const vulkan::Timeout& timeout) {
            diagnostics.push_back(
                {Severity::Error, "no verdict: " + timeout.diagnostic().message, setting.a});
            end_after_timeout(diagnostics);
        }
    }

private:
    Exit finish(const check::Setting& setting, const check::Report& report, const std::string& output) {
        const bool same = report.verdict == check::Verdict::Same;
        if (!same) diagnostics.push_back({Severity::Error, check::summary(setting, report), "whittle"});
        if (same || json_) write_file(std::string(kStandardStream), output);
        return same ? Exit::Done : report.difference ? Exit::Failed : Exit::NoVerdict;
    }

    const bool times_;
    bool on_vulkan_;
    bool builds_apart_;
    double timeout_ = 20;
    std::uint32_t samples_ = 200;
};

class PipelineCost : public PipelineCommand {
public:
    void declare(Options& options) override {
        options.flag("--driver", "Add the Vulkan driver's own figures for each stage", asks_driver_);
        declare_shared(options);
    }

    Exit run() override {
        if (!asks_driver_ && !device_.empty()) throw UsageError("--device needs --driver");
        const check::Pipelines pipelines = load(true);
        std::optional<vulkan::Device> device;
        if (asks_driver_) device.emplace(device_);
        cost::PipelineProfile profile = cost::measure(pipelines, options_, device ? &*device : nullptr);
        profile.locations = locations_;
        write_file(std::string(kStandardStream), json_ ? cost::to_json(profile) : cost::to_text(profile));
        return Exit::Done;
    }

private:
    bool asks_driver_ = false;
};

using Made = std::unique_ptr<Command>;

constexpr CommandInfo kCommands[] = {
    {"check", "Test whether a pipeline draws the same bytes once it is linked",
     []() -> Made { return std::make_unique<PipelineComparison>(false); }},
    {"cost", "Count what a pipeline's stages pay, built apart and linked",
     []() -> Made { return std::make_unique<PipelineCost>(); }},
    {"bench", "Time a pipeline on a Vulkan device, built apart and linked",
     []() -> Made { return std::make_unique<PipelineComparison>(true); }}};

std::optional<glsl::Stage> graphics_stage(std::string_view path) {
    if (path.starts_with('-')) return std::nullopt;
    if (path.ends_with(".spv")) path.remove_suffix(4);
    const std::optional<glsl::Stage> stage = glsl::stage_from_path(path);
    return stage <= glsl::Stage::Fragment || stage >= glsl::Stage::Task ? stage : std::nullopt;
}

}  // namespace

const CommandInfo* find_pipeline_command(std::span<const std::string> arguments) {
    bool names_stages = false;
    for (std::size_t i = 1; i + 1 < arguments.size(); ++i) {
        const std::string& before = arguments[i - 1];
        if (before == "--against" || before == "--previous-stage" || before == "--link") continue;
        const std::array stages{graphics_stage(arguments[i]), graphics_stage(arguments[i + 1])};
        names_stages |= stages[0] && stages[1] && stages[0] != stages[1];
    }
    if (!names_stages && std::ranges::count(arguments, "--pipeline") == 0) return nullptr;
    const CommandInfo* found = std::ranges::find(kCommands, arguments[0], &CommandInfo::name);
    return found != std::end(kCommands) ? found : nullptr;
}

}  // namespace whittle::cli
