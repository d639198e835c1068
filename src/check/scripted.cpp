#include "check/scripted.hpp"

#include "check/timing.hpp"
#include "check/values.hpp"

#include <algorithm>
#include <set>

namespace whittle::check {
namespace {

using exec::FaultKind;

/// A script is run once more to look for races if it takes no more steps of one invocation, as far as those
/// can be told.
constexpr std::uint64_t kMostWorkForRaces = 200'000'000;

script::RunOptions with(const Shader& shader, const Scripted& scripted, const CheckOptions& options) {
    script::RunOptions run = scripted.run;
    run.replacements[scripted.shader] = shader.words;
    run.exec.subgroup_size = options.subgroup_size;
    run.exec.assumes_in_bounds = options.job.assumes_in_bounds;
    run.tracks_undefined = run.device == nullptr;
    return run;
}

const script::BoundPipeline& pipeline_of(const script::Script& script, const script::Step& step) {
    return script.pipelines[std::get<script::Launch>(step.action).pipeline];
}

/// Which stage of a RUN's pipeline the shader is.
std::optional<std::size_t> stage_in(const Scripted& scripted, const script::Step& step) {
    const std::vector<std::uint32_t>& shaders = pipeline_of(scripted.script, step).shaders;
    for (std::size_t stage = 0; stage < shaders.size(); ++stage) {
        if (scripted.script.shaders[shaders[stage]].name == scripted.shader) return stage;
    }
    return std::nullopt;
}

bool uses_shader(const Scripted& scripted, const script::Step& step) {
    return stage_in(scripted, step).has_value();
}

/// Runs the script, and calls `visit` before each RUN line that uses the shader is first performed.
void visit_runs(const Scripted& scripted, const script::RunOptions& options,
                const std::function<void(script::Runner&, std::size_t stage)>& visit) {
    script::Runner runner(scripted.script, options);
    std::set<const script::Step*> seen;
    for (; const script::Step* step = runner.next(); runner.launch()) {
        const std::optional<std::size_t> stage = stage_in(scripted, *step);
        if (stage && seen.insert(step).second) visit(runner, *stage);
    }
}

/// Whether a multisampled image is resolved or bound as a descriptor, by which its samples can show.
bool is_shown(const script::Script& script, std::uint32_t buffer) {
    const auto is_it = [&](std::uint32_t resource) { return script.buffer_of[resource] == buffer; };
    return std::ranges::any_of(script.pipelines, [&](const script::BoundPipeline& job) {
        const auto resolves = [&](const workload::ColorOutput& color) {
            return color.resolve && is_it(color.resource);
        };
        const auto binds = [&](const workload::Binding& binding) {
            return std::ranges::any_of(binding.resources, is_it);
        };
        return std::ranges::any_of(job.pipeline.bindings, binds) ||
               (job.pipeline.graphics && std::ranges::any_of(job.pipeline.graphics->colors, resolves));
    });
}

/// A buffer as the one resource of a plan.
Plan plan_for(const script::Buffer& buffer) {
    Plan plan;
    Contents& contents = plan.contents.emplace_back();
    contents.name = buffer.name;
    contents.end = static_cast<std::uint32_t>(buffer.bytes.size());
    const workload::Format* format = buffer.type.format;
    const bool is_packed = format != nullptr && format->channels == 1 && format->fields[0].width != 0;
    const std::size_t end = buffer.image ? buffer.image->offset_of(buffer.image->levels) : contents.end;
    for (std::uint32_t at = 0; at + buffer.type.stride <= end; at += buffer.type.stride) {
        for (const script::Scalar& scalar : buffer.type.scalars) {
            contents.scalars.push_back({at + scalar.offset, static_cast<std::uint8_t>(scalar.size),
                                        format != nullptr && !is_packed ? format->channel : scalar.kind,
                                        LoopRole::None});
        }
    }
    // Stencil values, and what is left of a binary file.
    for (auto at = static_cast<std::uint32_t>(end - end % buffer.type.stride); at < contents.end; ++at)
        contents.scalars.push_back({at, 1, workload::Channel::Uint, LoopRole::None});
    if (buffer.image) contents.image = *buffer.image;
    contents.stride = buffer.type.stride;
    return plan;
}

/// Two runs of a script, in step.
class Duet {
public:
    Duet(const Scripted& scripted, const script::RunOptions& a, const script::RunOptions& b, Report& report)
        : scripted_(scripted), a_(scripted.script, a), b_(scripted.script, b), report_(report) {
        while (const script::Step* step = a_.next()) {
            b_.next();
            launch(*step);
            if (report_.difference) return;
        }
    }

    const script::Result& first() { return a_.result(); }
    /// The name of a multisampled color attachment of which nothing was compared, if there is one.
    const std::string& unseen() const { return unseen_; }

private:
    void launch(const script::Step& step) {
        const script::Script& script = scripted_.script;
        std::map<std::uint32_t, Bytes> before;
        for (const std::uint32_t index : pipeline_of(script, step).resources) {
            const std::uint32_t buffer = script.buffer_of[index].value_or(0);
            if (script.layout.resources[index].is_writable())
                before.emplace(buffer, a_.result().buffers[buffer]);
        }
        a_.launch();
        if (a_.result().ended_by) return;
        b_.launch();
        Comparison result;
        for (const auto& [buffer, bytes] : before) {
            if (!result.first) compare_buffer(buffer, bytes, result);
        }
        if (b_.result().ended_by)
            result.first = {{},      "at its end", 0,
                            "state", "finished",   "a fault (" + b_.result().failures.back().message + ')'};
        const auto is_unsound = [](const exec::Fault& fault) {
            return fault.kind >= FaultKind::OutOfBounds && fault.kind != FaultKind::BufferRace;
        };
        const auto own = std::ranges::find_if(b_.result().warnings, is_unsound);
        if (!result.first && own != b_.result().warnings.end() &&
            std::ranges::none_of(a_.result().warnings, is_unsound))
            result.first = {{},      "at its end", 0,
                            "state", "finished",   "a fault (" + own->diagnostic.message + ')'};
        if (result.first) result.first->line = step.place.line;
        report_.difference = result.first;
        report_.runs += uses_shader(scripted_, step) ? 1 : 0;
        report_.runs_that_wrote += uses_shader(scripted_, step) && result.wrote ? 1 : 0;
    }

    void compare_buffer(std::uint32_t index, const Bytes& before, Comparison& result) {
        std::vector<Bytes> a{a_.result().buffers[index]};
        std::vector<Bytes> b{b_.result().buffers[index]};
        if (a[0].empty()) {
            const script::Buffer& buffer = scripted_.script.buffers[index];
            const bool is_color = !buffer.type.format->has_depth && !buffer.type.format->has_stencil;
            if (is_color && !buffer.name.starts_with('#') && !is_shown(scripted_.script, index))
                unseen_ = buffer.name;
            const std::string warning =
                "the multisampled image " + scripted_.script.buffers[index].name +
                " is not compared on a device, but only what is resolved or read from it";
            if (std::ranges::count(report_.warnings, warning) == 0) report_.warnings.push_back(warning);
            return;
        }
        apply_undefined(before, a[0], a_.result().undefined[index], b[0], b_.result().undefined[index]);
        if (!plans_.contains(index)) plans_[index] = plan_for(scripted_.script.buffers[index]);
        const Comparison own = compare(plans_[index], {before}, a, b, report_.tolerance);
        result.first = own.first;
        const Bytes& marks = b_.result().undefined[index];
        if (result.first && !marks.empty() && marks[static_cast<std::size_t>(result.first->offset)] != 0)
            result.first->b = "no defined value";
        result.wrote |= own.wrote;
    }

    const Scripted& scripted_;
    script::Runner a_;
    script::Runner b_;
    Report& report_;
    std::map<std::uint32_t, Plan> plans_;
    std::string unseen_;
};

}  // namespace

Report check(const Shader& a, const Shader& b, const Scripted& scripted, const CheckOptions& options) {
    const bool on_device = scripted.run.device != nullptr;
    Report report;
    report.tolerance =
        options.tolerance.value_or(!on_device || find_traits(a.words).exact_floats ? 0 : kDefaultTolerance);
    script::RunOptions of_a = with(a, scripted, options);
    std::map<std::size_t, exec::Outcome> outcomes;  // specialized, a shader may have other branches
    std::uint64_t work = 0;
    of_a.observer = [&](const std::string& name, const exec::Outcome& outcome) {
        work += outcome.steps * std::min<std::uint64_t>(outcome.invocations, 256);
        if (name == scripted.shader) outcomes[outcome.branches.size()].add(outcome);
    };
    script::RunOptions of_b = with(b, scripted, options);
    of_b.exec.step_limit *= 4;
    Duet duet(scripted, of_a, of_b, report);
    const script::Result& first = duet.first();
    for (const auto& [count, outcome] : outcomes) {
        report.branches += static_cast<std::uint32_t>(count);
        report.branches_taken += static_cast<std::uint32_t>(std::ranges::count(outcome.branches, true));
    }
    // The executor runs in lockstep, so a race shows only when it is looked for.
    if (!on_device && !first.ended_by && !report.difference && options.rebinds && work <= kMostWorkForRaces) {
        Report raced;
        raced.tolerance = report.tolerance;
        of_a.observer = nullptr;
        of_a.finds_races = of_b.finds_races = true;
        Duet careful(scripted, of_a, of_b, raced);
        if (!careful.first().ended_by) report.difference = raced.difference;
    }
    for (const exec::Fault& fault : first.warnings) {
        report.faults.push_back(fault.diagnostic);
        if (report.difference && fault.kind != FaultKind::UndefinedResult &&
            fault.kind != FaultKind::BufferRace)
            report.reason =
                "they differ, but the script is undefined with the first shader: " + fault.diagnostic.message;
    }
    for (Diagnostic failure : first.failures) {
        if (first.ended_by && failure.message == first.failures.back().message) continue;
        failure.severity = Severity::Warning;
        failure.message.insert(0, "with the first shader, ");
        report.faults.push_back(failure);
    }
    for (std::uint32_t i = 0;
         on_device && report.difference && i < kRepeatsToFindRace && report.reason.empty(); ++i) {
        Report again;
        again.tolerance = report.tolerance;
        const Duet twice(scripted, of_a, of_a, again);
        if (again.difference) report.reason = kUnstable;
    }
    if (first.ended_by)
        report.reason = "with the first shader, the script ends: " + first.failures.back().message;
    if (report.reason.empty() && !report.difference && report.runs_that_wrote == 0)
        report.reason = report.runs == 0          ? "no RUN of the script uses " + scripted.shader
                        : report.warnings.empty() ? "no run wrote anything"
                                                  : "no run wrote anything that can be compared";
    if (report.reason.empty() && !report.difference && !duet.unseen().empty())
        report.reason = "a device gives no bytes for the multisampled image " + duet.unseen() +
                        ": resolve it, or use --on cpu";
    if (!report.reason.empty()) report.difference.reset();
    report.verdict = !report.reason.empty() ? Verdict::None
                     : report.difference    ? Verdict::Different
                                            : Verdict::Same;
    return report;
}

BenchReport bench(const Shader& a, const Shader& b, const Scripted& scripted, const CheckOptions& options,
                  std::uint32_t samples) {
    BenchReport report;
    report.check = check(a, b, scripted, options);
    if (report.check.verdict != Verdict::Same) return report;
    const script::RunOptions of_b = with(b, scripted, options);
    Stopwatch stopwatch(2, {samples, samples});
    visit_runs(scripted, with(a, scripted, options), [&](script::Runner& runner, std::size_t) {
        stopwatch.add([&](std::span<const std::uint32_t> order) { return runner.time(of_b, order); });
    });
    stopwatch.summarize(report);
    return report;
}

JobsToTime jobs_to_time(const Shader& shader, const Scripted& scripted, const CheckOptions& options) {
    JobsToTime found{check(shader, shader, scripted, options), {}};
    if (found.check.verdict != Verdict::Same) return found;
    visit_runs(scripted, with(shader, scripted, options), [&](script::Runner& runner, std::size_t stage) {
        found.jobs.push_back({runner.job(), stage});
    });
    return found;
}

}  // namespace whittle::check
