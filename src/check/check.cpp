#include "check/check.hpp"

#include "check/blocks.hpp"
#include "check/constants.hpp"
#include "check/evidence.hpp"
#include "check/fit.hpp"
#include "check/leeway.hpp"
#include "check/prepare.hpp"
#include "check/rebinding.hpp"
#include "check/timing.hpp"
#include "check/work.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

constexpr std::size_t kMostValuesShown = 8;
constexpr std::uint32_t kEndlessRunsOfHeavyShader = 3;

/// None if the executor cannot run them: the device does without steering then.
std::vector<exec::Program> decode_both(const Shader& a, const Shader& b, const Plan& plan) {
    try {
        return {decode(a, plan.a.entry, exec::Probe::Comparisons),
                decode(b, plan.b.entry, exec::Probe::Comparisons)};
    } catch (const Unsupported&) {
        return {};
    }
}

JobOptions job_for(JobOptions options, const Backend& backend) {
    options.is_compared = true;
    options.assumes_in_bounds |= !backend.is_robust();
    return options;
}

/// What is timed is checked on the job that is timed.
CheckOptions only_as_given(CheckOptions options) {
    options.rebinds = options.needs_evidence = false;
    return options;
}

void warn_of_short_buffers(const Backend& backend, const CheckOptions& options, Report& report) {
    if (report.verdict != Verdict::Same || !options.rebinds || options.job.assumes_in_bounds ||
        backend.is_robust() || !report.plan)
        return;
    const auto can_be_short = [](const Contents& each) {
        return each.block && ends_in_runtime_array(*each.block);
    };
    if (std::ranges::none_of(report.plan->contents, can_be_short)) return;
    report.warnings.emplace_back(
        "the device lacks robust access, so no run had a short buffer; --on cpu tries those, and "
        "--assume-in-bounds says that there are none");
}

/// Two shaders loaded on a back end.
class Pair : Rebindable {
public:
    Pair(const Shader& first, const Shader& second, Backend& backend, const CheckOptions& options)
        : shaders_{&first, &second},
          usual_(std::make_shared<Plan>(make_plan(first, second, job_for(options.job, backend)))),
          backend_(backend),
          options_(options),
          programs_(decode_both(first, second, *usual_)),
          scout_(*usual_, programs_, options.seed, options.steers ? options.runs : 0) {
        if (!usual_->is_compute)
            throw Unsupported(
                {Severity::Error, "a vertex or fragment shader is timed only with --script", first.name});
        report_.tolerance = options.tolerance.value_or(usual_->exact_floats ? 0 : kDefaultTolerance);
        report_.groups = usual_->groups;
        has_atomics_ = find_traits(first.words).has_atomics;
        if (!programs_.empty() && !options.tolerance && report_.tolerance > 0)
            leeway_.emplace(first, usual_->a.entry, programs_, options.subgroup_size);
        use(usual_);
    }

    Report check() {
        const std::uint64_t tries = std::uint64_t{options_.runs} * kTriesPerRun;
        for (std::uint32_t run = 0; report_.runs < options_.runs && run < tries && goes_on(); ++run)
            try_input(scout_.next());
        const std::uint32_t ordinary_runs = report_.runs;
        while (const std::optional<Case> input =
                   options_.presses_on && goes_on() ? scout_.press_on() : std::nullopt)
            try_input(*input);
        if (options_.rebinds && !report_.difference) {
            try_rebindings(*usual_, scout_, options_.seed, options_.runs, *this);
        }
        if (report_.difference && options_.shrinks) {
            // Zeros must not make the first shader undefined, since anything may differ then.
            const bool was_defined = is_defined(report_.telling);
            explain_difference(
                *plan_, programs_,
                [&](const Case& input) {
                    return !was_defined || is_defined(input) ? compare_on(input).value_or(Comparison{}).first
                                                             : std::nullopt;
                },
                report_, leeway_ ? &*leeway_ : nullptr);
        }
        conclude(ordinary_runs);
        return report_;
    }

    /// The input on which the first shader wrote most. Throws Unsupported if its stores hardly land.
    Case input_to_time() const {
        const std::vector<Scout::Witness> witnesses = scout_.witnesses();
        if (witnesses.empty()) return report_.telling;
        Case input = *witnesses[0].input;
        require_fit(*usual_, programs_[0], {&input, 1}, shaders_[0]->name);
        return witnesses[0].landed != 0 ? input : report_.telling;
    }

    const Plan& plan() const { return *usual_; }

    Backend::Kernel a = 0;
    Backend::Kernel b = 0;

private:
    bool goes_on() const { return !report_.difference && racing_runs_ < options_.runs && !is_spent(); }

    bool is_spent() const {
        return report_.runs_that_wrote > 0 &&
               work_ + (leeway_ ? leeway_->work() : 0) > kWorkPerRun * options_.runs;
    }

    void use(std::shared_ptr<const Plan> plan) {
        plan_ = std::move(plan);
        backend_.prepare(plan_->layout);
        a = load(*shaders_[0], plan_->a);
        b = load(*shaders_[1], plan_->b);
        if (plan_->watcher) watcher_ = load(*shaders_[0], *plan_->watcher);
    }

    Backend::Kernel load(const Shader& shader, const Program& program) {
        try {
            return backend_.load(program);
        } catch (const Unsupported& error) {
            throw Unsupported({Severity::Error, error.diagnostic().message, shader.name});
        }
    }

    /// Whether the first workgroups of the first shader run without a fault, as far as the executor can tell.
    bool is_defined(Case input) const {
        return !scout_.can_run() ||
               run_in_place(*plan_, programs_[0], input, scout_.first_groups()).outcome.faults.empty();
    }

    /// Which bytes the first shader leaves undefined or races on, as far as the executor can tell. None if
    /// all that it does is undefined.
    std::optional<std::vector<Bytes>> find_undefined(const Case& input) {
        std::vector<Bytes> marks;
        if (programs_.empty()) return marks;
        Case scratch = input;
        const Ran ran = run_for_races(*plan_, programs_[0], scratch, {options_.subgroup_size, kStepLimit},
                                      is_aliased_ ? exec::Sharing::Atomic : exec::Sharing::Coherent, marks);
        const bool races = ran.outcome.find(exec::FaultKind::BufferRace) != nullptr;
        races_ |= races && plan_ == usual_;
        // No host may bind them as one if that makes it race.
        if (races && is_aliased_) return std::nullopt;
        if (ran.outcome.find(exec::FaultKind::UndefinedChoice) != nullptr || ran.unsound_fault() != nullptr)
            return std::nullopt;
        if (has_atomics_)
            mark_unordered(*plan_, programs_, input, {options_.subgroup_size, kStepLimit}, marks);
        return marks;
    }

    /// None if the input breaks an ASSUME, or the first shader's path is undefined, or it does not agree with
    /// itself.
    std::optional<Comparison> compare_on(const Case& input) {
        const Data& data = input.data;
        const auto compared = [&](const std::vector<Bytes>& one, const std::vector<Bytes>& other) {
            return compare(*plan_, data.resources, one, other, report_.tolerance);
        };
        if (plan_->watcher && backend_.run(watcher_, data).back() != data.resources.back())
            return std::nullopt;
        std::vector<Bytes> from_a = backend_.run(a, data);
        std::vector<Bytes> from_b = backend_.run(b, data);
        const auto judged = [&](const Comparison& plain) {
            return leeway_ ? leeway_->judge(*plan_, input, plain, {from_a, {}}, {from_b, {}}) : plain;
        };
        if (const Comparison whole = compared(from_a, from_b); !whole.first && !judged(whole).first)
            return whole;

        const std::optional<std::vector<Bytes>> undefined = find_undefined(input);
        if (!undefined) return std::nullopt;
        const auto defined = [&](std::vector<Bytes> written) {
            for (std::size_t i = 0; i < undefined->size(); ++i) {
                for (std::size_t at = 0; at < (*undefined)[i].size(); ++at) {
                    if ((*undefined)[i][at] != 0) written[i][at] = data.resources[i][at];
                }
            }
            return written;
        };
        from_a = defined(std::move(from_a));
        from_b = defined(std::move(from_b));
        const Comparison plain = compared(from_a, from_b);
        const Comparison result = judged(plain);
        skipped_undefined_ |= !plain.first && !result.first && plan_ == usual_;
        for (std::uint32_t i = 0; result.first && i < kRepeatsToFindRace; ++i) {
            const std::vector<Bytes> again = defined(backend_.run(a, data));
            if (!compare(*plan_, data.resources, from_a, again, plain.first ? report_.tolerance : 0).first)
                continue;
            unstable_ |= plan_ == usual_;
            return std::nullopt;
        }
        return result;
    }

    void record(const Case& input, const Comparison& result) {
        report_.add_run(input, plan_, result);
        skipped_floats_ |= result.skipped_floats;
        if (result.overflows && plan_ == usual_) overflows_ = result.overflows;
    }

    /// A device cannot be stopped, and an index past an array of descriptors or a variable can cost it its
    /// context. A shader that never ends on the executor is taken to be only heavy.
    bool is_fit_for_device(Case input) {
        if (!scout_.can_run()) return true;
        const Ran ran = run_in_place(*plan_, programs_[0], input, scout_.first_groups());
        if (options_.screens_inputs && ran.fault_from(exec::FaultKind::UndefinedChoice) != nullptr)
            return false;
        if (ran.outcome.find(exec::FaultKind::StepLimit) != nullptr)
            return !has_ended_ && ++endless_runs_ > kEndlessRunsOfHeavyShader;
        has_ended_ = true;
        // The scout runs both once more.
        work_ += 3 * work_of(programs_[0], ran.outcome);
        return !strays(ran);
    }

    bool strays(const Ran& ran) const {
        return !plan_->assumes_in_bounds && ran.outcome.find(exec::FaultKind::OutOfBounds) != nullptr;
    }

    void try_input(const Case& input) {
        if (!is_fit_for_device(input)) return;
        const bool was_racing = races_ || unstable_;
        races_ = unstable_ = false;
        Case tried = input;
        std::optional<Comparison> result = compare_on(tried);
        // One workgroup may be free of the races that several have, and is the same job for both if it has
        // one size.
        if ((races_ || unstable_) && !(result && (result->wrote || result->first)) && !options_.job.groups &&
            plan_->a.group_size == plan_->b.group_size) {
            tried.data.groups = {1, 1, 1};
            if (const std::optional<Comparison> alone = compare_on(tried)) result = alone;
        }
        racing_runs_ += !result && (races_ || unstable_) ? 1 : 0;
        races_ |= was_racing;
        if (!result) return;
        scout_.explore(tried);
        record(tried, *result);
    }

    bool agrees_on(const Case& input) override {
        const std::optional<Comparison> result = compare_on(input);
        return result && !result->first;
    }

    bool try_rebinding(const Rebinding& rebinding) override {
        if (rebinding.kind == Rebinding::Kind::None) return true;
        try {
            use(rebinding.plan);
        } catch (const Unsupported&) {
            return true;  // no host could bind them so on this device
        }
        is_aliased_ = rebinding.kind == Rebinding::Kind::Aliased;
        for (Case input : rebinding.inputs) {
            // A loop may have lost its bound, and nothing stops a device.
            const std::array ran{run_and_undo(*plan_, programs_[0], input, scout_.first_groups()),
                                 run_and_undo(*plan_, programs_[1], input, scout_.first_groups())};
            if (ran[0].fault_from(exec::FaultKind::UndefinedChoice) != nullptr || strays(ran[0])) continue;
            const std::optional<Comparison> result = compare_on(input);
            if (!result) continue;
            const bool is_longer = rebinding.kind == Rebinding::Kind::Longer;
            is_longer || result->first ? record(input, *result) : static_cast<void>(++report_.rebound_runs);
            if (result->first) {
                report_.rebinding = rebinding.description;
                return false;
            }
            if (!is_longer && rebinding.kind != Rebinding::Kind::Shorter) continue;
            for (std::size_t i = 0; i < ran.size(); ++i) scout_.learn(i, nullptr, ran[i].outcome);
        }
        return true;
    }

    void conclude(std::uint32_t ordinary_runs) {
        std::tie(report_.branches_taken, report_.branches) = scout_.branches();
        const bool are_idle = options_.needs_evidence && report_.runs > 0 && !programs_.empty() &&
                              std::ranges::none_of(programs_, &exec::Program::has_effects);
        report_.verdict = report_.difference                        ? Verdict::Different
                          : report_.runs_that_wrote > 0 || are_idle ? Verdict::Same
                                                                    : Verdict::None;
        if (report_.verdict == Verdict::Same && are_idle) report_.warnings.emplace_back(kIdle);
        if (report_.verdict == Verdict::None) report_.reason = why_no_verdict();
        if (report_.verdict == Verdict::Same) add_warnings(ordinary_runs);
        weigh_evidence(scout_.reach(), std::array{shaders_[0]->name, shaders_[1]->name},
                       options_.needs_evidence && !are_idle, report_);
    }

    std::string why_no_verdict() const {
        if (unstable_ || races_) return std::string(kUnstable) + "; try other --groups or --data";
        if (report_.runs == 0)
            return "no generated input meets the first shader's ASSUMEs and has a defined path; --data gives "
                   "an input of your own";
        if (leeway_ && leeway_->has_excused()) return kAllExcused;
        if (skipped_floats_)
            return "the first shader wrote only infinities and NaNs; give inputs with --data";
        return skipped_undefined_ ? "no run wrote anything that is defined" : "no run wrote anything";
    }

    void add_warnings(std::uint32_t ordinary_runs) {
        std::vector<std::string>& warnings = report_.warnings;
        if (leeway_ && leeway_->has_excused()) warnings.emplace_back(kExcused);
        if (racing_runs_ != 0) {
            warnings.emplace_back(kSomeUnstable);
        } else if (ordinary_runs < options_.runs && is_spent()) {
            warnings.push_back("only " + std::to_string(ordinary_runs) + kTooLong);
        } else if (ordinary_runs < options_.runs) {
            warnings.push_back(
                fmt::format("only {} of the generated inputs met the ASSUMEs and had a defined path; give "
                            "some with --data",
                            ordinary_runs));
        }
        if (skipped_floats_)
            warnings.emplace_back("where the first shader wrote an infinity or NaN, nothing was compared");
        if (skipped_undefined_)
            warnings.emplace_back(
                "they differ only where the first shader's result is undefined; --on cpu says why");
        if (overflows_) {
            warnings.push_back(
                fmt::format("both shaders write past the end of set {}, binding {}; --words makes it larger",
                            overflows_->set, overflows_->binding));
        }
        if (!scout_.can_run())
            warnings.emplace_back(
                "the executor cannot run them, so nothing steered the inputs or saw what they reached");
    }

    std::array<const Shader*, 2> shaders_;
    std::shared_ptr<const Plan> usual_;
    Backend& backend_;
    const CheckOptions& options_;
    std::vector<exec::Program> programs_;
    Scout scout_;
    // How it runs now.
    std::shared_ptr<const Plan> plan_;
    bool is_aliased_ = false;
    Backend::Kernel watcher_ = 0;

    std::optional<Leeway> leeway_;
    bool has_atomics_ = false;
    bool has_ended_ = false;  // on the executor, on some input
    std::uint32_t endless_runs_ = 0;
    std::uint64_t work_ = 0;  // of the executor
    Report report_;
    std::uint32_t racing_runs_ = 0;  // that were left out
    bool unstable_ = false;
    bool races_ = false;
    bool skipped_floats_ = false;
    bool skipped_undefined_ = false;
    std::optional<Slot> overflows_;
};

}  // namespace

void Report::add_run(const Case& input, const std::shared_ptr<const Plan>& its_plan,
                     const Comparison& result) {
    if (result.first || (result.wrote && runs_that_wrote == 0)) {
        telling = input;
        plan = its_plan;
    }
    ++runs;
    runs_that_wrote += result.wrote ? 1 : 0;
    difference = result.first;
}

void explain_difference(const Plan& plan, std::span<const exec::Program> programs,
                        const std::function<std::optional<Difference>(const Case&)>& difference_on,
                        Report& report, Leeway* leeway) {
    const auto differs = [&](const Case& input) {
        const std::optional<Difference> difference = difference_on(input);
        if (difference) report.difference = difference;
        return difference.has_value();
    };
    // Looking for excuses is slow, so only the end is asked for one. If it has one, nothing is shrunk.
    const std::optional<Difference> whole = report.difference;
    if (leeway != nullptr) leeway->excuses = false;
    Case shrunk = shrink(plan, report.telling, differs);
    if (leeway != nullptr) leeway->excuses = true;
    if (leeway == nullptr || differs(shrunk)) {
        report.telling = std::move(shrunk);
    } else {
        report.difference = whole;
    }
    std::tie(report.nonzero, report.nonzero_count) = nonzero_values(plan, report.telling, kMostValuesShown);
    if (!report.difference || !report.difference->resource_index) return;
    const std::uint32_t resource = *report.difference->resource_index;
    const auto offset = static_cast<std::size_t>(report.difference->offset + plan.contents[resource].begin);
    for (const exec::Program& program : programs) {
        if (!report.difference->writer)
            report.difference->writer = find_writer(plan, program, report.telling, resource, offset);
    }
}

Report check(const Shader& a, const Shader& b, Backend& backend, const CheckOptions& options) {
    return Pair(a, b, backend, options).check();
}

Report check(const Shader& a, const Shader& b, VulkanBackend& backend, const CheckOptions& options) {
    const auto check_pair = [&](const Shader& first, const Shader& second, const CheckOptions& own) {
        return Pair(first, second, backend, own).check();
    };
    Report report = check_each_entry(
        a, b, options, [&](const Shader& first, const Shader& second, const CheckOptions& own) {
            return choose_entry(first, own.job.entry).stage == spirv::ExecutionModel::GLCompute
                       ? check_each_setting(first, second, own, check_pair)
                       : check_on_cpu(first, second, own, &backend);
        });
    warn_of_short_buffers(backend, options, report);
    return report;
}

BenchReport bench(const Shader& a, const Shader& b, VulkanBackend& backend, const CheckOptions& options,
                  std::uint32_t samples) {
    const CheckOptions as_given = only_as_given(options);
    const Prepared prepared = prepare(a, b);
    Pair pair(prepared.shaders->front(), prepared.shaders->back(), backend, as_given);
    BenchReport report;
    report.check = prepared.restore(pair.check());
    if (report.check.verdict == Verdict::Different) return report;
    const Data data = pair.input_to_time().data;
    if (report.check.verdict == Verdict::None) return report;

    const std::vector<Bytes> after = backend.run(pair.a, data);
    std::vector<std::uint32_t> written;
    for (std::uint32_t i = 0; i < after.size(); ++i) {
        if (after[i] != data.resources[i]) written.push_back(i);
    }
    Stopwatch stopwatch(2, {samples, samples});
    stopwatch.add([&](std::span<const std::uint32_t> order) {
        std::vector<Backend::Kernel> kernels;
        for (const std::uint32_t which : order) kernels.push_back(which == 0 ? pair.a : pair.b);
        return backend.session().time(kernels, data, written);
    });
    stopwatch.summarize(report);
    return report;
}

JobsToTime jobs_to_time(const Shader& shader, VulkanBackend& backend, const CheckOptions& options) {
    const CheckOptions as_given = only_as_given(options);
    Pair pair(shader, shader, backend, as_given);
    JobsToTime found{pair.check(), {}};
    if (found.check.verdict != Verdict::Same) return found;
    const Plan& plan = pair.plan();
    const workload::Pipeline pipeline{
        {{plan.a.stage, {}, plan.a.entry}}, plan.layout.bindings, plan.layout.push_size};
    found.jobs.push_back({{plan.layout, pipeline, {plan.a.words}, pair.input_to_time().data}});
    return found;
}

}  // namespace whittle::check
