// `check` on the CPU executor, which knows when a result is undefined.
#include "check/check.hpp"
#include "check/device_draws.hpp"
#include "check/scout.hpp"
#include "check/values.hpp"
#include "exec/buffer_races.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace whittle::check {
namespace {

using exec::Ending;
using exec::FaultKind;

/// Inputs on which the first shader does not end are dear, so only so many are tried.
constexpr std::uint32_t kMostEndlessRuns = 3;
/// For each run that is asked for, in steps of one invocation. A shader that takes more gets fewer runs.
constexpr std::uint64_t kWorkPerRun = 100'000'000;

struct Result : Ran {
    std::vector<Bytes> resources;
    std::vector<Bytes> undefined;
    bool is_raced = false;
};

JobOptions for_executor(JobOptions options, bool is_alone) {
    options.for_executor = is_alone;
    return options;
}

class CpuPair {
public:
    CpuPair(const Shader& a, const Shader& b, const CheckOptions& options, VulkanBackend* device)
        : name_(a.name),
          options_(options),
          plan_(make_plan(a, b, for_executor(options.job, device == nullptr))),
          a_(decode(a, plan_.a.entry, exec::Probe::Comparisons)),
          b_(decode(b, plan_.b.entry, exec::Probe::Comparisons)),
          scout_(plan_, {a_, b_}, options.seed, options.runs) {
        if (device != nullptr) device_.emplace(plan_, std::array{&a, &b}, std::array{a_, b_}, *device);
        report_.tolerance =
            options.tolerance.value_or(!device_ || plan_.exact_floats ? 0 : kDefaultTolerance);
        if (!device_) plan_.exact_floats = report_.tolerance == 0;
        report_.groups = is_compute() ? plan_.groups : Extent{};
    }

    Report check() {
        const std::uint64_t tries = std::uint64_t{options_.runs} * kTriesPerRun;
        for (std::uint32_t run = 0; report_.runs < options_.runs && run < tries && !report_.difference &&
                                    endless_runs_ < kMostEndlessRuns && !unstable_ && !is_spent();
             ++run) {
            try_inputs(std::make_shared<Case>(scout_.next()));
        }
        if (report_.difference && options_.shrinks) {
            explain_difference(
                plan_, std::array{a_, b_},
                [&](const Case& input) {
                    Result a = run(a_, input, kStepLimit);
                    Result b;
                    return compare_with_b(input, a, b).value_or(Comparison{}).first;
                },
                report_);
        }
        std::tie(report_.branches_taken, report_.branches) = scout_.branches();
        report_.verdict = report_.difference                          ? Verdict::Different
                          : report_.runs_that_wrote > 0 && !unstable_ ? Verdict::Same
                                                                      : Verdict::None;
        if (report_.verdict == Verdict::None) {
            report_.reason = unstable_           ? kUnstable
                             : report_.runs != 0 ? "no run wrote anything that is defined"
                                                 : "on every generated input, " + last_refusal_ +
                                                       "; --data gives an input of your own";
        } else if (report_.verdict == Verdict::Same && report_.runs < options_.runs) {
            report_.warnings.push_back(
                "only " + std::to_string(report_.runs) +
                (is_spent() ? " runs were made, since each takes long; give fewer --groups, or more --runs"
                            : " of the generated inputs suited the first shader; give some with --data"));
        }
        return report_;
    }

private:
    bool is_compute() const { return a_.stage() == spirv::ExecutionModel::GLCompute; }

    bool is_spent() const { return report_.runs_that_wrote > 0 && work_ > kWorkPerRun * options_.runs; }

    Result run(const exec::Program& program, Case input, std::uint64_t step_limit,
               std::vector<Bytes> undefined = {}, bool finds_races = false) const {
        exec::RunOptions options{options_.subgroup_size, step_limit};
        options.finds_buffer_races = finds_races;
        Ran ran = run_in_place(plan_, program, input, options, &undefined);
        return {std::move(ran), std::move(input.data.resources), std::move(undefined)};
    }

    /// If A's invocations race on buffers or images: its run in which those bytes are undefined.
    std::optional<Result> run_without_races(const Case& input) {
        Result found = run(a_, input, kStepLimit, {}, true);
        if (found.outcome.find(FaultKind::BufferRace) == nullptr) return std::nullopt;
        std::erase_if(found.outcome.faults,
                      [](const exec::Fault& fault) { return fault.kind != FaultKind::BufferRace; });
        note(found.outcome);
        for (Bytes& marks : found.undefined) {
            for (std::uint8_t& mark : marks) mark &= exec::kRacedByte;
        }
        Result result = run(a_, input, kStepLimit, std::move(found.undefined));
        result.is_raced = true;
        return result;
    }

    void note(const exec::Outcome& outcome) {
        for (const exec::Fault& fault : outcome.faults) {
            // Inputs are meant to break an ASSUME now and then.
            if (fault.kind == FaultKind::BrokenAssumption || !noted_.insert(fault.kind).second) continue;
            Diagnostic warning = fault.diagnostic;
            warning.severity = Severity::Warning;
            warning.message = "on a generated input, " + warning.message;
            if (warning.file.empty()) warning.file = name_;
            report_.faults.push_back(warning);
        }
        if (outcome.find(FaultKind::StepLimit) != nullptr) ++endless_runs_;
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
                const bool is_loose = report_.tolerance > 0 && port.kind == exec::Channel::Float;
                if (!model.invocations.values[i][lane] ||
                    (is_loose && !std::isfinite(decode_float(value.value_or(0), port.width))))
                    value.reset();
            }
        }
        result.invocations = std::move(invocations);
        if (which == 1) result.undefined.assign(result.undefined.size(), {});
    }

    Comparison compare_results(const Data& before, Result& a, Result& b, const exec::Program& second) const {
        const bool has_undefined = a.is_raced || a.outcome.find(FaultKind::UndefinedResult) != nullptr ||
                                   b.outcome.find(FaultKind::UndefinedResult) != nullptr;
        for (std::size_t i = 0; has_undefined && i < a.undefined.size(); ++i)
            apply_undefined(before.resources[i], a.resources[i], a.undefined[i], b.resources[i],
                            b.undefined[i]);
        Comparison result =
            a.fault_from(FaultKind::UndefinedChoice) != nullptr
                ? Comparison{}
                : compare(plan_, before.resources, a.resources, b.resources, report_.tolerance);
        compare_outputs(a, b, second, result);
        return result;
    }

    void compare_outputs(const Result& a, const Result& b, const exec::Program& second,
                         Comparison& result) const {
        static constexpr const char* kEndings[] = {"finished", "discarded", "a fault"};
        for (std::uint32_t lane = 0; lane < a.invocations.endings.size() && !result.first; ++lane) {
            const Ending one = a.invocations.endings[lane];
            const Ending other = b.invocations.endings[lane];
            result.wrote |= one == Ending::Discarded;
            if (one == other || one == Ending::Faulted) continue;
            result.first = {{},
                            "at its end",
                            0,
                            "state",
                            kEndings[static_cast<int>(one)],
                            kEndings[static_cast<int>(other)],
                            lane};
        }
        // Outputs that share a location are matched in order.
        std::multimap<std::string, std::size_t> outputs_of_b;
        for (std::size_t i = 0; i < second.ports().size(); ++i) {
            if (second.ports()[i].storage == spirv::StorageClass::Output)
                outputs_of_b.emplace(second.ports()[i].key, i);
        }
        for (std::size_t i = 0; i < a_.ports().size() && !result.first; ++i) {
            const exec::Port& port = a_.ports()[i];
            const auto twin =
                outputs_of_b.contains(port.key) ? outputs_of_b.lower_bound(port.key) : outputs_of_b.end();
            const Scalar scalar{0, static_cast<std::uint8_t>(std::max(port.width / 8, 1)), port.kind,
                                LoopRole::None};
            for (std::uint32_t lane = 0;
                 lane < a.invocations.endings.size() && port.storage == spirv::StorageClass::Output; ++lane) {
                const std::optional<std::uint64_t> x = a.invocations.values[i][lane];
                if (!x || a.invocations.endings[lane] != Ending::Finished) continue;
                result.wrote = true;
                const std::optional<std::uint64_t> y =
                    twin != outputs_of_b.end() ? b.invocations.values[twin->second][lane] : std::nullopt;
                if (y && (*x == *y || close(scalar, *x, *y, report_.tolerance, 1))) continue;
                result.first = {{},        port.key,         0,
                                port.name, show(scalar, *x), y ? show(scalar, *y) : "no defined value",
                                lane};
                result.first->a_bits = *x;
                result.first->size = scalar.size;
                break;
            }
            if (port.storage == spirv::StorageClass::Output && twin != outputs_of_b.end())
                outputs_of_b.erase(twin);
        }
        // What is left, only the second shader has.
        for (const auto& [key, i] : outputs_of_b) {
            const exec::Port& port = second.ports()[i];
            const Scalar scalar{0, static_cast<std::uint8_t>(std::max(port.width / 8, 1)), port.kind,
                                LoopRole::None};
            for (std::uint32_t lane = 0; lane < a.invocations.endings.size() && !result.first; ++lane) {
                const std::optional<std::uint64_t>& value = b.invocations.values[i][lane];
                if (value && a.invocations.endings[lane] == Ending::Finished)
                    result.first = {{},  "at its end", 0, port.name, "no such output", show(scalar, *value),
                                    lane};
            }
        }
    }

    /// None if the input does not count.
    std::optional<Comparison> compare_with_b(const Case& input, Result& a, Result& b) {
        const Data& data = input.data;
        // A vertex or fragment that faults is left out. A workgroup's invocations depend on each other.
        const exec::Fault* fatal = a.fault_from(FaultKind::UndefinedChoice);
        if (fatal != nullptr && std::ranges::all_of(a.invocations.endings, [](Ending ending) {
                return ending == Ending::Faulted;
            })) {
            last_refusal_ =
                fatal->diagnostic.message +
                (fatal->diagnostic.line != 0 ? " on line " + std::to_string(fatal->diagnostic.line) : "");
            return std::nullopt;
        }
        b = run(b_, input, 4 * kStepLimit);
        if (device_) {
            run_on(*device_, 1, input, a, b);
            run_on(*device_, 0, input, a, a);
        }
        Comparison result = compare_results(data, a, b, b_);
        if (const exec::Fault* own = b.fault_from(FaultKind::UndefinedChoice);
            own != nullptr && is_compute()) {
            const char* hint =
                own->kind == FaultKind::BrokenAssumption ? "; inputs meet only the first shader's" : "";
            result.first = {{},      "at its end", 0,
                            "state", "finished",   "a fault (" + own->diagnostic.message + hint + ')',
                            0};
        }
        // The executor runs in lockstep and drops a stray store, so these would not show in the bytes.
        if (const exec::Fault* own = b.fault_from(FaultKind::OutOfBounds);
            own != nullptr && !result.first && a.fault_from(FaultKind::OutOfBounds) == nullptr) {
            result.first = {{},
                            "at its end",
                            0,
                            "state",
                            "finished",
                            "a fault (" + own->diagnostic.message + ')',
                            own->where.lane};
        }
        // Where A's behaviour is undefined, agreement is worth something and a difference is not.
        for (const FaultKind kind : {FaultKind::OutOfBounds, FaultKind::Race, FaultKind::DivergentBarrier}) {
            if (!result.first || a.outcome.find(kind) == nullptr) continue;
            last_refusal_ = a.outcome.find(kind)->diagnostic.message;
            return std::nullopt;
        }
        // Looking for races is slow, and they matter only now.
        if (std::optional<Result> calm =
                result.first && !a.is_raced ? run_without_races(input) : std::nullopt)
            return compare_with_b(input, *calm, b);
        for (std::uint32_t i = 0; device_ && result.first && i < kRepeatsToFindRace; ++i) {
            Result again = a;
            run_on(*device_, 0, input, a, again);
            unstable_ |= compare_results(data, a, again, a_).first.has_value();
        }
        return unstable_ ? std::nullopt : std::optional(result);
    }

    void try_inputs(const std::shared_ptr<const Case>& input) {
        Result a = run(a_, *input, kStepLimit);
        note(a.outcome);
        const Extent size = a_.group_size();
        work_ += a.outcome.steps * (is_compute() ? size[0] * size[1] * size[2] : kInvocationsPerRun);
        Result b;
        const std::optional<Comparison> result = compare_with_b(*input, a, b);
        if (!result) return;
        ++report_.runs;
        if (result->first || (result->wrote && report_.runs_that_wrote == 0)) report_.telling = *input;
        report_.runs_that_wrote += result->wrote ? 1 : 0;
        report_.difference = result->first;
        // What is steered from an input with undefined behaviour would hardly count.
        const bool is_sound = a.outcome.find(FaultKind::OutOfBounds) == nullptr;
        has_sound_input_ |= is_sound;
        const std::shared_ptr<const Case> lead = is_sound || !has_sound_input_ ? input : nullptr;
        scout_.learn(0, lead, a.outcome);
        scout_.learn(1, lead, b.outcome);
    }

    std::string name_;
    const CheckOptions& options_;
    Plan plan_;
    exec::Program a_;
    exec::Program b_;
    Scout scout_;
    std::optional<DeviceDraws> device_;
    bool unstable_ = false;
    Report report_;
    bool has_sound_input_ = false;
    std::set<FaultKind> noted_;
    std::string last_refusal_;
    std::uint32_t endless_runs_ = 0;
    std::uint64_t work_ = 0;
};

}  // namespace

Report check_on_cpu(const Shader& a, const Shader& b, const CheckOptions& options, VulkanBackend* device) {
    return CpuPair(a, b, options, device).check();
}

}  // namespace whittle::check
