// `check` on the CPU executor, which knows when a result is undefined.
#include "check/check.hpp"
#include "check/constants.hpp"
#include "check/device_draws.hpp"
#include "check/evidence.hpp"
#include "check/leeway.hpp"
#include "check/outputs.hpp"
#include "check/prepare.hpp"
#include "check/rebinding.hpp"
#include "check/values.hpp"
#include "check/work.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace whittle::check {
namespace {

using exec::Ending;
using exec::FaultKind;

/// Inputs on which the first shader does not end are dear, so only so many are tried.
constexpr std::uint32_t kMostEndlessRuns = 3;

struct Result : Ran {
    std::vector<Bytes> resources;
    std::vector<Bytes> undefined;
    bool knows_races = false;

    const exec::Fault* cause_of_undefined() const {
        const exec::Fault* race = outcome.find(FaultKind::BufferRace);
        return race != nullptr ? race : outcome.find(FaultKind::UndefinedResult);
    }
};

std::string placed(const exec::Fault& fault) {
    const Diagnostic& what = fault.diagnostic;
    return what.line != 0 ? "on line " + std::to_string(what.line) + ", " + what.message : what.message;
}

JobOptions job_for(JobOptions options, const VulkanBackend* device) {
    options.for_executor = device == nullptr;
    options.is_compared = true;
    options.assumes_in_bounds |= device != nullptr && !device->is_robust();
    return options;
}

Difference fault_difference(const std::string& cause, std::uint32_t lane) {
    Difference difference{{}, "at its end", 0, "state", "finished", "a fault (" + cause + ')', lane};
    difference.is_fault = true;
    return difference;
}

/// An index past an array of descriptors or a variable can cost a device its context, so such an invocation
/// must not get there. Its neighbours would lack it for their derivatives.
void end_stray_quads(const exec::Census& census, Ran& ran) {
    std::vector<exec::Fault>& faults = ran.outcome.faults;
    const auto stray = std::ranges::find(faults, FaultKind::OutOfBounds, &exec::Fault::kind);
    if (stray == faults.end()) return;
    stray->kind = FaultKind::UndefinedChoice;
    std::ranges::stable_sort(faults, {}, &exec::Fault::kind);
    std::vector<Ending>& endings = ran.invocations.endings;
    for (std::size_t lane = 0; lane < endings.size(); ++lane) {
        for (std::size_t i = 0; i < 4 && census.has_faulted[lane]; ++i) endings[lane ^ i] = Ending::Faulted;
    }
}

class CpuPair : Rebindable {
public:
    CpuPair(const Shader& a, const Shader& b, const CheckOptions& options, VulkanBackend* device)
        : shaders_{&a, &b},
          options_(options),
          usual_(std::make_shared<Plan>(make_plan(a, b, job_for(options.job, device)))),
          a_(decode(a, usual_->a.entry, exec::Probe::Comparisons)),
          b_(decode(b, usual_->b.entry, exec::Probe::Comparisons)),
          scout_(*usual_, {a_, b_}, options.seed, options.steers ? options.runs : 0),
          backend_(device) {
        report_.tolerance =
            options.tolerance.value_or(device == nullptr || usual_->exact_floats ? 0 : kDefaultTolerance);
        if (device == nullptr) usual_->exact_floats = report_.tolerance == 0;
        if (device != nullptr && !options.tolerance && report_.tolerance > 0)
            leeway_.emplace(a, usual_->a.entry, std::array{a_, b_}, options.subgroup_size);
        has_atomics_ = device != nullptr && find_traits(a.words).has_atomics;
        report_.groups = is_compute() ? usual_->groups : Extent{};
        use(usual_);
    }

    Report check() {
        const std::uint64_t tries = std::uint64_t{options_.runs} * kTriesPerRun;
        for (std::uint32_t run = 0; report_.runs < options_.runs && run < tries && goes_on(); ++run)
            try_input(std::make_shared<Case>(scout_.next()));
        const std::uint32_t ordinary_runs = report_.runs;
        while (std::optional<Case> input =
                   options_.presses_on && goes_on() ? scout_.press_on() : std::nullopt)
            try_input(std::make_shared<Case>(std::move(*input)));
        if (options_.rebinds && !report_.difference)
            try_rebindings(*usual_, scout_, options_.seed, options_.runs, *this);
        explain();
        conclude(ordinary_runs);
        return report_;
    }

    Report check(const Rebinding& inputs) {
        if (!try_rebinding(inputs)) report_.verdict = Verdict::Different;
        explain();
        return report_;
    }

private:
    void explain() {
        if (report_.difference && options_.shrinks) {
            const auto difference_on = [&](const Case& input) {
                Result a = run(a_, input, kStepLimit, races_);
                Result b;
                return compare_with_b(input, a, b).value_or(Comparison{}).first;
            };
            explain_difference(*plan_, std::array{a_, b_}, difference_on, report_,
                               leeway_ ? &*leeway_ : nullptr);
        }
    }

    void use(std::shared_ptr<const Plan> plan) {
        plan_ = std::move(plan);
        if (backend_ != nullptr) device_.emplace(*plan_, shaders_, std::array{a_, b_}, *backend_);
    }

    bool goes_on() const { return !report_.difference && endless_runs_ < kMostEndlessRuns && !is_spent(); }

    void conclude(std::uint32_t ordinary_runs) {
        std::tie(report_.branches_taken, report_.branches) = scout_.branches();
        const bool are_idle =
            options_.needs_evidence && report_.runs > 0 && !a_.has_effects() && !b_.has_effects();
        report_.verdict = report_.difference                        ? Verdict::Different
                          : report_.runs_that_wrote > 0 || are_idle ? Verdict::Same
                                                                    : Verdict::None;
        if (report_.verdict == Verdict::Same) {
            const auto invariants = [](const exec::Program& program) {
                return std::ranges::count(program.ports(), true, &exec::Port::is_invariant);
            };
            if (invariants(b_) < invariants(a_))
                report_.warnings.emplace_back("an output is invariant only in the first shader");
            if (are_idle) report_.warnings.emplace_back(kIdle);
            if (unstable_) report_.warnings.emplace_back(kSomeUnstable);
            if (leeway_ && leeway_->has_excused()) report_.warnings.emplace_back(kExcused);
        }
        const std::vector<exec::Reach> reach = scout_.reach();
        if (report_.verdict == Verdict::None) {
            report_.reason =
                unstable_                           ? kUnstable
                : leeway_ && leeway_->has_excused() ? kAllExcused
                : report_.runs != 0
                    ? "no run wrote anything that is defined" + missed_stores(reach[0], shaders_[0]->name)
                    : "on every generated input, " + last_refusal_ + "; --data gives an input of your own";
        } else if (report_.verdict == Verdict::Same && ordinary_runs < options_.runs) {
            report_.warnings.push_back(
                "only " + std::to_string(ordinary_runs) +
                (is_spent() ? kTooLong
                            : " of the generated inputs suited the first shader; give some with --data"));
        }
        weigh_evidence(reach, std::array{shaders_[0]->name, shaders_[1]->name},
                       options_.needs_evidence && !are_idle, report_);
    }

    bool is_compute() const { return usual_->is_compute; }

    bool is_spent() const {
        return report_.runs_that_wrote > 0 &&
               work_ + (leeway_ ? leeway_->work() : 0) > kWorkPerRun * options_.runs;
    }

    /// With `races`, it looks for those too.
    Result run(const exec::Program& program, Case input, std::uint64_t step_limit,
               std::optional<exec::Sharing> races) const {
        exec::RunOptions options{options_.subgroup_size, step_limit};
        exec::Census census;
        if (backend_ != nullptr && !plan_->assumes_in_bounds) options.census = &census;
        std::vector<Bytes> undefined;
        Ran ran = races ? run_for_races(*plan_, program, input, options, *races, undefined)
                        : run_in_place(*plan_, program, input, options, &undefined);
        if (options.census != nullptr) end_stray_quads(census, ran);
        return {std::move(ran), std::move(input.data.resources), std::move(undefined), races.has_value()};
    }

    void note(const exec::Fault& fault) {
        if (fault.kind == FaultKind::StepLimit) ++endless_runs_;
        // Inputs are meant to break an ASSUME now and then.
        if (fault.kind == FaultKind::BrokenAssumption || !noted_.insert(fault.kind).second) return;
        Diagnostic warning = fault.diagnostic;
        warning.severity = Severity::Warning;
        warning.message = "on a generated input, " + warning.message;
        if (warning.file.empty()) warning.file = shaders_[0]->name;
        report_.faults.push_back(warning);
    }

    /// Puts the device's values in place of the executor's. Those of A that are undefined stay so.
    void run_on(DeviceDraws& device, std::size_t which, const Case& input, const Result& model,
                Result& result) const {
        exec::Invocations invocations;
        result.resources = device.run(which, input, model.invocations.endings, invocations);
        for (std::size_t i = 0; which == 0 && i < invocations.values.size(); ++i) {
            const exec::Port& port = a_.ports()[i];
            for (std::size_t lane = 0;
                 lane < invocations.count && port.storage == spirv::StorageClass::Output; ++lane) {
                std::optional<std::uint64_t>& value = invocations.values[i][lane];
                const bool is_loose = report_.tolerance > 0 && port.kind == workload::Channel::Float;
                if (!model.invocations.values[i][lane] ||
                    (is_loose && !std::isfinite(decode_float(value.value_or(0), port.width))))
                    value.reset();
            }
        }
        result.invocations = std::move(invocations);
        if (which == 1) result.undefined.assign(result.undefined.size(), {});
    }

    Comparison compare_results(const Data& before, Result& a, Result& b, const exec::Program& second) const {
        const bool has_undefined = a.cause_of_undefined() != nullptr || b.cause_of_undefined() != nullptr;
        for (std::size_t i = 0; has_undefined && i < a.undefined.size(); ++i)
            apply_undefined(before.resources[i], a.resources[i], a.undefined[i], b.resources[i],
                            b.undefined[i]);
        Comparison result =
            a.fault_from(FaultKind::UndefinedChoice) != nullptr
                ? Comparison{}
                : compare(*plan_, before.resources, a.resources, b.resources, report_.tolerance);
        compare_outputs({a_.ports(), a.invocations}, {second.ports(), b.invocations}, report_.tolerance,
                        result);
        const exec::Fault* cause = b.cause_of_undefined();
        if (!result.first || cause == nullptr) return result;
        Difference& difference = *result.first;
        if (const auto index = difference.resource_index; index && !b.undefined[*index].empty()) {
            difference.is_fault =
                b.undefined[*index]
                           [static_cast<std::size_t>(difference.offset + plan_->contents[*index].begin)] != 0;
        }
        if (difference.is_fault) difference.b = "no defined value (" + placed(*cause) + ')';
        return result;
    }

    /// None if the input does not count.
    std::optional<Comparison> compare_with_b(const Case& input, Result& a, Result& b) {
        const Data& data = input.data;
        // No host may bind them as one if that makes A race.
        if (is_aliased_ && a.outcome.find(FaultKind::BufferRace) != nullptr) return std::nullopt;
        // A vertex or fragment that faults is left out. A workgroup's invocations depend on each other.
        const exec::Fault* fatal = a.fault_from(FaultKind::UndefinedChoice);
        if (fatal != nullptr && std::ranges::all_of(a.invocations.endings, [](Ending ending) {
                return ending == Ending::Faulted;
            })) {
            last_refusal_ = placed(*fatal);
            return std::nullopt;
        }
        b = run(b_, input, 4 * kStepLimit, races_);
        // Where only B strays or never ends, the executor has shown the difference, and a device is spared.
        const auto is_safe = [](Ending first, Ending second) {
            return second != Ending::Faulted || first == second;
        };
        const bool is_on_device =
            device_ && std::ranges::equal(a.invocations.endings, b.invocations.endings, is_safe);
        if (is_on_device) {
            run_on(*device_, 1, input, a, b);
            run_on(*device_, 0, input, a, a);
        }
        Comparison result = compare_results(data, a, b, b_);
        if (result.first && is_on_device && has_atomics_) {
            std::vector<Bytes> marks(a.resources.size());
            mark_unordered(*plan_, std::array{a_, b_}, input, {options_.subgroup_size, kStepLimit}, marks);
            for (std::size_t i = 0; i < marks.size(); ++i)
                apply_undefined(data.resources[i], a.resources[i], marks[i], b.resources[i], {});
            result = compare_results(data, a, b, b_);
        }
        if (leeway_ && is_on_device) {
            Results first{fatal == nullptr ? a.resources : data.resources, a.invocations};
            result = leeway_->judge(*plan_, input, result, std::move(first),
                                    {fatal == nullptr ? b.resources : data.resources, b.invocations});
        }
        if (const exec::Fault* own = b.fault_from(FaultKind::UndefinedChoice);
            own != nullptr && is_compute()) {
            const char* hint =
                own->kind == FaultKind::BrokenAssumption ? "; inputs meet only the first shader's" : "";
            const exec::Fault* race = b.outcome.find(FaultKind::BufferRace);
            result.first = fault_difference(placed(race != nullptr ? *race : *own) + hint, 0);
        }
        // Where A's behaviour is undefined, agreement is worth something and a difference is not.
        if (const exec::Fault* unsound = a.unsound_fault(); unsound != nullptr && result.first) {
            last_refusal_ = placed(*unsound);
            return std::nullopt;
        }
        // The executor runs in lockstep and drops a stray store, so these would not show in the bytes.
        if (const exec::Fault* own = b.unsound_fault();
            own != nullptr && !result.first && a.unsound_fault() == nullptr && fatal == nullptr)
            result.first = fault_difference(placed(*own), own->where.lane);
        // Looking for races is slow, and they matter only now.
        if (result.first && !a.knows_races) {
            Result calm = run(a_, input, kStepLimit, exec::Sharing::Coherent);
            if (const exec::Fault* race = calm.outcome.find(FaultKind::BufferRace)) {
                if (plan_ == usual_) note(*race);
                a = std::move(calm);
                return compare_with_b(input, a, b);
            }
        }
        bool disagrees = false;
        for (std::uint32_t i = 0; is_on_device && result.first && i < kRepeatsToFindRace; ++i) {
            Result again = a;
            run_on(*device_, 0, input, a, again);
            disagrees |= compare_results(data, a, again, a_).first.has_value();
        }
        unstable_ |= disagrees && plan_ == usual_;
        return disagrees ? std::nullopt : std::optional(result);
    }

    void try_input(const std::shared_ptr<const Case>& input) {
        Result a = run(a_, *input, kStepLimit, {});
        for (const exec::Fault& fault : a.outcome.faults) note(fault);
        work_ += work_of(a_, a.outcome);
        Result b;
        const std::optional<Comparison> result = compare_with_b(*input, a, b);
        if (!result) return;
        report_.add_run(*input, plan_, *result);
        // Where a vertex or fragment faults, only outputs are compared.
        for (Result* each : {&a, &b}) {
            for (exec::StoreCount& store : each->outcome.stores) {
                if (!store.is_output && a.fault_from(FaultKind::UndefinedChoice) != nullptr)
                    store.defined = 0;
            }
        }
        // What is steered from an input with undefined behaviour would hardly count.
        const bool is_sound = a.outcome.find(FaultKind::OutOfBounds) == nullptr;
        has_sound_input_ |= is_sound;
        const std::shared_ptr<const Case> lead = is_sound || !has_sound_input_ ? input : nullptr;
        scout_.learn(0, lead, a.outcome);
        scout_.learn(1, lead, b.outcome);
    }

    bool agrees_on(const Case& input) override {
        Result a = run(a_, input, kStepLimit, {});
        Result b;
        const std::optional<Comparison> result = compare_with_b(input, a, b);
        return result && !result->first;
    }

    bool try_rebinding(const Rebinding& rebinding) override {
        try {
            use(rebinding.plan);
        } catch (const Unsupported&) {
            return true;  // no host could bind them so on this device
        }
        is_aliased_ = rebinding.kind == Rebinding::Kind::Aliased;
        races_ = rebinding.seeks_races() ? std::optional(exec::Sharing::Atomic) : std::nullopt;
        for (const Case& input : rebinding.inputs) {
            Result a = run(a_, input, kStepLimit, races_);
            Result b;
            const std::optional<Comparison> result = compare_with_b(input, a, b);
            if (!result) continue;
            const bool is_longer = rebinding.kind == Rebinding::Kind::Longer;
            is_longer || result->first ? report_.add_run(input, plan_, *result)
                                       : static_cast<void>(++report_.rebound_runs);
            if (result->first) {
                report_.rebinding = rebinding.description;
                return false;
            }
            if (!is_longer && rebinding.kind != Rebinding::Kind::Shorter) continue;
            scout_.learn(0, nullptr, a.outcome);
            scout_.learn(1, nullptr, b.outcome);
        }
        return true;
    }

    std::array<const Shader*, 2> shaders_;
    const CheckOptions& options_;
    std::shared_ptr<Plan> usual_;
    exec::Program a_;
    exec::Program b_;
    Scout scout_;
    VulkanBackend* backend_;
    // How it runs now.
    std::shared_ptr<const Plan> plan_;
    bool is_aliased_ = false;
    std::optional<exec::Sharing> races_;
    std::optional<DeviceDraws> device_;
    std::optional<Leeway> leeway_;
    bool has_atomics_ = false;

    bool unstable_ = false;
    Report report_;
    bool has_sound_input_ = false;
    std::set<FaultKind> noted_;
    std::string last_refusal_;
    std::uint32_t endless_runs_ = 0;
    std::uint64_t work_ = 0;
};

}  // namespace

Report check_inputs(const Shader& a, const Shader& b, const CheckOptions& options, const Rebinding& inputs) {
    return CpuPair(a, b, options, nullptr).check(inputs);
}

Report check_on_cpu(const Shader& a, const Shader& b, const CheckOptions& options, VulkanBackend* device) {
    const auto check_pair = [device](const Shader& first, const Shader& second, const CheckOptions& own) {
        return CpuPair(first, second, own, device).check();
    };
    return check_each_entry(a, b, options,
                            [&](const Shader& first, const Shader& second, const CheckOptions& own) {
                                return check_each_setting(first, second, own, check_pair);
                            });
}

}  // namespace whittle::check
