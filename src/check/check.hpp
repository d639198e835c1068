// Do two shaders write the same bytes, and which is faster?
#pragma once

#include <whittle/optimize.hpp>

#include "check/compare.hpp"
#include "check/shrink.hpp"
#include "workload/job.hpp"

namespace whittle::check {

struct CheckOptions {
    JobOptions job;
    std::uint32_t runs = 32;
    std::uint64_t seed = 0;
    /// Without it, 0 where Vulkan allows a shader only one result, and kDefaultTolerance elsewhere.
    std::optional<double> tolerance;
    std::uint32_t subgroup_size = 32;  ///< on the executor
    bool shrinks = true;
    /// Also tries shorter buffers, one resource at two bindings and other specialization constants, and looks
    /// for races that only B has.
    bool rebinds = true;
    /// There is no verdict unless the runs reached most of each shader.
    bool needs_evidence = true;
    bool presses_on = true;  ///< makes more runs than `runs`, for code that has not run
    /// A device gets no input on which the executor finds A's path undefined or endless.
    bool screens_inputs = false;
    bool steers = true;  ///< searches for inputs that turn comparisons, which is most of a short check's time
};

/// How many inputs are tried for each run that is wanted.
inline constexpr std::uint32_t kTriesPerRun = 8;

/// After a difference on a device, the first shader runs so often again, to see whether it agrees with
/// itself.
inline constexpr std::uint32_t kRepeatsToFindRace = 4;
inline constexpr const char* kUnstable =
    "the first shader gives different results for the same inputs: its invocations race";

inline constexpr const char* kSomeUnstable =
    "inputs were left out on which the first shader gives different results from run to run";
inline constexpr const char* kIdle = "neither shader writes anything";

class Leeway;

enum class Verdict : std::uint8_t { Same, Different, None };

struct Report {
    Verdict verdict = Verdict::None;
    std::string reason;      ///< why there is no verdict
    std::uint32_t runs = 0;  ///< those compared
    std::uint32_t runs_that_wrote = 0;
    std::uint32_t rebound_runs = 0;  ///< beside those: with the resources bound in other ways
    double tolerance = 0;
    Extent groups{};
    std::optional<Difference> difference;
    /// The shrunk input of the difference, or else the first for which A wrote something.
    Case telling;
    std::shared_ptr<const Plan> plan;  ///< of `telling`
    std::string rebinding;             ///< how that plan differs from the usual one, if it does
    std::string entry;  ///< that the verdict is about, if there are several and it is not the same for all
    /// The two shaders as they ran, before `constants`, if they had to be edited: see check/prepare.hpp.
    std::shared_ptr<const std::array<Shader, 2>> edited;
    std::vector<Specialization> constants;  ///< that were baked into both shaders for it
    /// With a difference: the first scalars of `telling` that are not 0, and how many there are.
    std::vector<NamedValue> nonzero;
    std::size_t nonzero_count = 0;
    std::vector<std::string> warnings;
    // Where the executor can run A:
    std::uint32_t branches = 0;  ///< the ways out of A's branches and switches
    std::uint32_t branches_taken = 0;
    std::vector<Diagnostic> faults;           ///< the first of each kind that A made, as warnings
    std::vector<exec::SourceLine> unreached;  ///< if they are why there is no verdict
    std::array<std::vector<exec::SourceLine>, 2> never_ran;  ///< of A and of B, if no run differs

    void add_run(const Case& input, const std::shared_ptr<const Plan>& its_plan, const Comparison& result);
};

/// Shrinks `report.telling`, and brings the difference into line with it. `difference_on` gives none for an
/// input that does not count. `programs` are the two shaders, if the executor can run them.
void explain_difference(const Plan& plan, std::span<const exec::Program> programs,
                        const std::function<std::optional<Difference>(const Case&)>& difference_on,
                        Report& report, Leeway* leeway = nullptr);

/// Runs both on the same inputs until they differ. Inputs that break an ASSUME of A are replaced by others.
/// So are those on which A does not agree with itself. Throws Unsupported and Error.
Report check(const Shader& a, const Shader& b, Backend& backend, const CheckOptions& options);
/// For vertex and fragment shaders too.
Report check(const Shader& a, const Shader& b, VulkanBackend& backend, const CheckOptions& options);

/// The same on the CPU executor, for every stage. Floats are compared bit for bit unless
/// there is a tolerance. What A leaves undefined is not compared. With a `device`, the
/// executor only steers and says what is defined, and the values of the vertices or fragments are the
/// device's.
Report check_on_cpu(const Shader& a, const Shader& b, const CheckOptions& options,
                    VulkanBackend* device = nullptr);

struct Times {
    double median = 0;  ///< nanoseconds
    double lower_quartile = 0;
    double upper_quartile = 0;
};

struct BenchReport {
    Report check;
    /// The rest is set only if the check found them the same.
    std::uint32_t warm_up = 0;
    std::uint32_t samples = 0;
    Times a;
    Times b;
};

/// Checks, warms the device up, and then times the two in turn, `samples` times each.
BenchReport bench(const Shader& a, const Shader& b, VulkanBackend& backend, const CheckOptions& options,
                  std::uint32_t samples);

struct StagedJob {
    workload::Job job;
    std::size_t stage = 0;  ///< of the shader in question
};

struct JobsToTime {
    Report check;                 ///< of the shader against itself
    std::vector<StagedJob> jobs;  ///< none unless it agrees with itself
};

/// What `bench` would time.
JobsToTime jobs_to_time(const Shader& shader, VulkanBackend& backend, const CheckOptions& options);

}  // namespace whittle::check
