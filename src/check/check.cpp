#include "check/check.hpp"

#include "check/scout.hpp"
#include "check/timing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

constexpr std::size_t kMostValuesShown = 8;

/// None if the executor cannot run them: the device does without steering then.
std::vector<exec::Program> decode_both(const Shader& a, const Shader& b, const Plan& plan) {
    try {
        return {decode(a, plan.a.entry, exec::Probe::Comparisons),
                decode(b, plan.b.entry, exec::Probe::Comparisons)};
    } catch (const Unsupported&) {
        return {};
    }
}

/// Two shaders loaded on a back end.
class Pair {
public:
    Pair(const Shader& first, const Shader& second, Backend& backend, const CheckOptions& options)
        : plan(make_plan(first, second, options.job)),
          backend_(backend),
          options_(options),
          programs_(decode_both(first, second, plan)),
          scout_(plan, programs_, options.seed, options.runs) {
        if (!plan.is_compute)
            throw Unsupported(
                {Severity::Error, "a vertex or fragment shader is timed only with --script", first.name});
        backend.prepare(plan.layout);
        a = load(first, plan.a);
        b = load(second, plan.b);
        if (plan.watcher) watcher_ = load(first, *plan.watcher);
    }

    Report check() {
        Report report;
        report.tolerance = options_.tolerance.value_or(plan.exact_floats ? 0 : kDefaultTolerance);
        report.groups = plan.groups;
        const std::uint64_t tries = std::uint64_t{options_.runs} * kTriesPerRun;
        for (std::uint32_t run = 0;
             report.runs < options_.runs && run < tries && !report.difference && !unstable_; ++run)
            try_inputs(scout_.next(), report);
        if (report.difference && options_.shrinks) {
            // Zeros must not make the first shader undefined, since anything may differ then.
            const bool was_defined = scout_.is_defined(report.telling);
            explain_difference(
                plan, programs_,
                [&](const Case& input) {
                    const bool counts = !was_defined || scout_.is_defined(input);
                    return counts ? compare_on(input, report.tolerance).value_or(Comparison{}).first
                                  : std::nullopt;
                },
                report);
        }

        report.verdict = report.difference                          ? Verdict::Different
                         : report.runs_that_wrote > 0 && !unstable_ ? Verdict::Same
                                                                    : Verdict::None;
        if (report.verdict == Verdict::None) report.reason = why_no_verdict(report);
        if (report.verdict == Verdict::Same) add_warnings(report);
        std::tie(report.branches_taken, report.branches) = scout_.branches();
        return report;
    }

    const Plan plan;
    Backend::Kernel a = 0;
    Backend::Kernel b = 0;

private:
    Backend::Kernel load(const Shader& shader, const Program& program) {
        try {
            return backend_.load(program);
        } catch (const Unsupported& error) {
            throw Unsupported({Severity::Error, error.diagnostic().message, shader.name});
        }
    }

    /// Which bytes the first shader leaves undefined, as far as the executor can tell. None if its path is.
    std::optional<std::vector<Bytes>> find_undefined(Case input) const {
        std::vector<Bytes> marks;
        if (programs_.empty()) return marks;
        const Ran ran = run_in_place(plan, programs_[0], input, {options_.subgroup_size, kStepLimit}, &marks);
        if (ran.outcome.find(exec::FaultKind::UndefinedChoice) != nullptr) return std::nullopt;
        return marks;
    }

    /// None if the input breaks an ASSUME, or the first shader's path is undefined, or it does not agree with
    /// itself.
    std::optional<Comparison> compare_on(const Case& input, double tolerance) {
        const Data& data = input.data;
        if (plan.watcher && backend_.run(watcher_, data).back() != data.resources.back()) return std::nullopt;
        std::vector<Bytes> from_a = backend_.run(a, data);
        std::vector<Bytes> from_b = backend_.run(b, data);
        if (const Comparison whole = compare(plan, data.resources, from_a, from_b, tolerance); !whole.first)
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
        const Comparison result =
            compare(plan, data.resources, from_a, defined(std::move(from_b)), tolerance);
        skipped_undefined_ |= !result.first;
        for (std::uint32_t i = 0; result.first && i < kRepeatsToFindRace; ++i) {
            if (!compare(plan, data.resources, from_a, defined(backend_.run(a, data)), tolerance).first)
                continue;
            unstable_ = true;
            return std::nullopt;
        }
        return result;
    }

    void try_inputs(const Case& input, Report& report) {
        const std::optional<Comparison> compared = compare_on(input, report.tolerance);
        if (!compared) return;
        const Comparison& result = *compared;
        scout_.explore(input);
        ++report.runs;
        if (result.first || (result.wrote && report.runs_that_wrote == 0)) report.telling = input;
        report.runs_that_wrote += result.wrote ? 1 : 0;
        report.difference = result.first;
        skipped_floats_ |= result.skipped_floats;
        if (result.overflows) overflows_ = result.overflows;
    }

    std::string why_no_verdict(const Report& report) const {
        if (unstable_) return std::string(kUnstable) + "; try other --groups or --data";
        if (report.runs == 0)
            return "no generated input meets the first shader's ASSUMEs and has a defined path; --data gives "
                   "an input of your own";
        if (skipped_floats_)
            return "the first shader wrote only infinities and NaNs; give inputs with --data";
        return skipped_undefined_ ? "no run wrote anything that is defined" : "no run wrote anything";
    }

    void add_warnings(Report& report) const {
        if (report.runs < options_.runs) {
            report.warnings.push_back(
                fmt::format("only {} of the generated inputs met the ASSUMEs and had a defined path; give "
                            "some with --data",
                            report.runs));
        }
        if (skipped_floats_)
            report.warnings.emplace_back(
                "where the first shader wrote an infinity or NaN, nothing was compared");
        if (skipped_undefined_)
            report.warnings.emplace_back(
                "they differ only where the first shader's result is undefined; --on cpu says why");
        if (overflows_) {
            report.warnings.push_back(
                fmt::format("both shaders write past the end of set {}, binding {}; --words makes it larger",
                            overflows_->set, overflows_->binding));
        }
    }

    Backend& backend_;
    const CheckOptions& options_;
    std::vector<exec::Program> programs_;
    Scout scout_;
    Backend::Kernel watcher_ = 0;
    bool unstable_ = false;
    bool skipped_floats_ = false;
    bool skipped_undefined_ = false;
    std::optional<Slot> overflows_;
};

}  // namespace

void explain_difference(const Plan& plan, std::span<const exec::Program> programs,
                        const std::function<std::optional<Difference>(const Case&)>& difference_on,
                        Report& report) {
    report.telling = shrink(plan, std::move(report.telling), [&](const Case& input) {
        const std::optional<Difference> difference = difference_on(input);
        if (difference) report.difference = difference;
        return difference.has_value();
    });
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
    if (choose_entry(a, options.job.entry).stage != spirv::ExecutionModel::GLCompute)
        return check_on_cpu(a, b, options, &backend);
    return Pair(a, b, backend, options).check();
}

BenchReport bench(const Shader& a, const Shader& b, VulkanBackend& backend, const CheckOptions& options,
                  std::uint32_t samples) {
    Pair pair(a, b, backend, options);
    BenchReport report;
    report.check = pair.check();
    if (report.check.verdict != Verdict::Same) return report;

    const Data& data = report.check.telling.data;
    const std::vector<Bytes> after = backend.run(pair.a, data);
    std::vector<std::uint32_t> written;
    for (std::uint32_t i = 0; i < after.size(); ++i) {
        if (after[i] != data.resources[i]) written.push_back(i);
    }
    Stopwatch stopwatch(samples);
    stopwatch.add([&](std::span<const std::uint32_t> order) {
        std::vector<Backend::Kernel> kernels;
        for (const std::uint32_t which : order) kernels.push_back(which == 0 ? pair.a : pair.b);
        return backend.session().time(kernels, data, written);
    });
    stopwatch.summarize(report);
    return report;
}

}  // namespace whittle::check
