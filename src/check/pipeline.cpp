#include "check/pipeline.hpp"

#include "check/assumptions.hpp"
#include "check/scene.hpp"
#include "check/timing.hpp"
#include "check/trial.hpp"
#include "raster/draw.hpp"

#include <algorithm>

namespace whittle::check {
namespace {

constexpr std::uint32_t kCheckedSide = 16;
constexpr std::uint32_t kTimedSide = 512;

struct Drawn {
    std::vector<Bytes> resources;
    std::vector<Bytes> undefined;
    std::array<exec::Outcome, 2> outcomes{};
    bool is_sound = true;  ///< no invocation's path was undefined or endless
};

/// A vertex and a fragment shader on the executor.
class CpuPipeline {
public:
    CpuPipeline(std::span<const Shader> stages, exec::Probe probe) {
        if (stages.size() != 2)
            throw Unsupported(
                "the CPU draws only with a vertex and a fragment shader; `check --on vulkan` and `bench` "
                "draw the others");
        for (const Shader& stage : stages)
            programs.push_back(decode(stage, choose_entry(stage, "").entry, probe));
    }

    Drawn draw(const Scene& scene, Data data, std::uint32_t subgroup_size) const {
        const Plan& plan = scene.plan();
        Drawn drawn{std::move(data.resources), std::vector<Bytes>(plan.contents.size())};
        const auto describe = [&](std::uint32_t i) {
            const workload::Resource& resource = plan.layout.resources[i];
            exec::Descriptor descriptor{
                {std::span(drawn.resources[i]).subspan(resource.offset, resource.range), {}},
                plan.contents[i].image,
                {}};
            if (!resource.is_writable()) return descriptor;
            drawn.undefined[i].resize(resource.size);
            descriptor.memory.undefined =
                std::span(drawn.undefined[i]).subspan(resource.offset, resource.range);
            return descriptor;
        };
        exec::Resources resources{{}, data.push};
        for (const workload::Binding& binding : plan.layout.bindings)
            std::ranges::transform(binding.resources,
                                   std::back_inserter(resources.bindings[{binding.set, binding.binding}]),
                                   describe);
        const workload::Graphics& graphics = scene.graphics();
        raster::Draw draw{graphics.state, data.range};
        for (const workload::VertexInput& input : graphics.inputs)
            draw.attributes.push_back({input.location, describe(input.resource), input.stride});
        for (const workload::ColorOutput& color : graphics.colors)
            draw.colors.push_back({color.location, describe(color.resource),
                                   color.resolve ? std::optional(describe(*color.resolve)) : std::nullopt});
        draw.depth = describe(graphics.depth.value_or(0));
        exec::RunOptions options{subgroup_size, kStepLimit};
        options.doubts_straddling = true;
        const auto stage = [&](std::size_t i) {
            return raster::Stage{programs[i], options, [&drawn, i](const exec::Outcome& outcome) {
                                     drawn.outcomes[i].add(outcome);
                                     drawn.is_sound &=
                                         std::ranges::all_of(outcome.faults, [](const exec::Fault& fault) {
                                             return fault.kind == exec::FaultKind::UndefinedResult;
                                         });
                                     return drawn.is_sound;
                                 }};
        };
        raster::draw(draw, stage(0), stage(1), resources);
        return drawn;
    }

    std::vector<exec::Program> programs;
};

/// Both pipelines, on the CPU or a device. Beside a device, the CPU says what is defined, if it can.
class Contest {
public:
    Contest(const Pipelines& pipelines, const CheckOptions& options, VulkanBackend* device,
            std::uint32_t side)
        : scene(pipelines, job_of(options, device), side), options_(options), device_(device) {
        try {
            if (side == kCheckedSide) on_cpu_.emplace_back(pipelines.a, exec::Probe::None);
            if (device == nullptr) on_cpu_.emplace_back(pipelines.b, exec::Probe::None);
        } catch (const Unsupported&) {
            if (device == nullptr) throw;
        }
        if (device == nullptr) return;
        device->prepare(scene.plan().layout);
        for (const std::vector<Shader>* stages : {&pipelines.a, &pipelines.b}) {
            std::vector<spirv::Words> modules;
            for (const Shader& stage : *stages)
                device->device().require_valid(modules.emplace_back(drop_assumptions(stage.words)));
            kernels.push_back(device->session().load(scene.describe(modules)));
        }
    }

    Report check() {
        Report report;
        report.tolerance = options_.tolerance.value_or(0);
        const auto plan = std::make_shared<const Plan>(scene.plan());
        for (std::uint32_t run = 0; run < options_.runs * kTriesPerRun &&
                                    report.runs_that_wrote < options_.runs && !report.difference;
             ++run) {
            const Data data = scene.inputs(options_.seed, run);
            const std::optional<Comparison> result = compare_on(data, report.tolerance);
            if (result) report.add_run({data, {}, run}, plan, *result);
            if (is_unstable_) break;
        }
        report.verdict = report.difference                              ? Verdict::Different
                         : report.runs_that_wrote != 0 && !is_unstable_ ? Verdict::Same
                                                                        : Verdict::None;
        if (report.verdict == Verdict::None)
            report.reason =
                is_unstable_
                    ? kUnstable
                    : "no generated input drew anything that is defined; --data gives uniforms of your own";
        return report;
    }

    const Scene scene;
    std::vector<Backend::Kernel> kernels;

private:
    static JobOptions job_of(const CheckOptions& options, const VulkanBackend* device) {
        JobOptions job = options.job;
        job.for_executor = device == nullptr;
        return job;
    }

    std::optional<Comparison> compare_on(const Data& data, double tolerance) {
        Drawn model;
        try {
            if (!on_cpu_.empty()) model = on_cpu_[0].draw(scene, data, options_.subgroup_size);
        } catch (const Unsupported&) {
            if (device_ == nullptr) throw;
            on_cpu_.clear();
        }
        if (!model.is_sound) return std::nullopt;
        const auto compared = [&](std::vector<Bytes> a, Drawn b) {
            scene.mask(data, a);
            scene.mask(data, b.resources);
            b.undefined.resize(a.size());
            for (std::size_t i = 0; i < model.undefined.size(); ++i)
                apply_undefined(data.resources[i], a[i], model.undefined[i], b.resources[i], b.undefined[i]);
            scene.mask(data, b.resources);
            return compare(scene.plan(), data.resources, a, b.resources, tolerance);
        };
        if (device_ == nullptr)
            return compared(model.resources, on_cpu_[1].draw(scene, data, options_.subgroup_size));
        const std::vector<Bytes> a = device_->run(kernels[0], data);
        const Comparison result = compared(a, {device_->run(kernels[1], data), {}});
        for (std::uint32_t i = 0; result.first && i < kRepeatsToFindRace; ++i)
            is_unstable_ |= compared(a, {device_->run(kernels[0], data), {}}).first.has_value();
        return is_unstable_ ? std::nullopt : std::optional(result);
    }

    const CheckOptions& options_;
    VulkanBackend* device_;
    std::vector<CpuPipeline> on_cpu_;
    bool is_unstable_ = false;
};

}  // namespace

Report check(const Pipelines& pipelines, const CheckOptions& options, VulkanBackend* device) {
    return Contest(pipelines, options, device, kCheckedSide).check();
}

BenchReport bench(const Pipelines& pipelines, const CheckOptions& options, VulkanBackend& device,
                  std::uint32_t samples) {
    BenchReport report;
    report.check = check(pipelines, options, &device);
    if (report.check.verdict != Verdict::Same) return report;
    const Contest contest(pipelines, options, &device, kTimedSide);
    const Data data = contest.scene.inputs(options.seed, report.check.telling.number);
    Stopwatch stopwatch(2, {samples, samples});
    stopwatch.add([&](std::span<const std::uint32_t> order) {
        std::vector<Backend::Kernel> kernels;
        for (const std::uint32_t which : order) kernels.push_back(contest.kernels[which]);
        return device.session().time(kernels, data, {});
    });
    stopwatch.summarize(report);
    return report;
}

std::vector<CountedStage> count(const Pipelines& pipelines, const CheckOptions& options) {
    JobOptions job = options.job;
    job.for_executor = true;
    const Scene scene(pipelines, job, kCheckedSide);
    const std::array both{CpuPipeline(pipelines.a, exec::Probe::Counts),
                          CpuPipeline(pipelines.b, exec::Probe::Counts)};
    std::vector<CountedStage> stages;
    for (const CpuPipeline& pipeline : both) {
        for (const exec::Program& program : pipeline.programs) stages.push_back({program, {}});
    }
    for (std::uint32_t run = 0; run < options.runs * kTriesPerRun && stages[0].draws < options.runs; ++run) {
        const Data data = scene.inputs(options.seed, run);
        const std::array drawn{both[0].draw(scene, data, options.subgroup_size),
                               both[1].draw(scene, data, options.subgroup_size)};
        if (std::ranges::any_of(
                drawn, [](const Drawn& each) { return !each.is_sound || each.outcomes[1].invocations == 0; }))
            continue;
        for (std::size_t i = 0; i < stages.size(); ++i) {
            stages[i].outcome.add(drawn[i / 2].outcomes[i % 2]);
            ++stages[i].draws;
        }
    }
    if (stages.back().outcome.invocations == 0)
        throw Unsupported("no generated input drew a fragment; --data gives uniforms of your own");
    return stages;
}

}  // namespace whittle::check
