// Runs a script, on the CPU executor or on a Vulkan device. Nothing is printed.
#pragma once

#include "exec/program.hpp"
#include "script/script.hpp"
#include "vulkan/device.hpp"
#include "workload/job.hpp"

#include <functional>

namespace whittle::script {

struct RunOptions {
    /// Valid modules that run in place of the shaders with these names.
    std::map<std::string, spirv::WordSpan> replacements;
    bool stops_at_failure = false;

    /// Null for the CPU executor.
    const vulkan::Device* device = nullptr;
    double timeout_seconds = 20;  ///< for one RUN on a device, unless the script sets it

    // Only on the CPU:
    exec::RunOptions exec{.step_limit = 100'000'000};
    exec::Probe probe = exec::Probe::None;
    bool finds_races = false;  ///< on buffers and images, which is slow
    /// A fault after which a device may write anything ends the script. Otherwise it is a warning.
    bool is_strict = false;
    /// Called after each dispatch, and each batch of vertices or fragments.
    std::function<void(const std::string& shader, const exec::Outcome&)> observer;
    bool tracks_undefined =
        false;  ///< see Result::undefined; an undefined value then meets no EXPECT ... IDX
};

struct Result {
    std::uint32_t expectations = 0;  ///< how many were tested
    /// Those that failed, once for each place; and last the fault that ended the script, if one did.
    std::vector<Diagnostic> failures;
    /// On the CPU: the first fault of each kind that let the script go on, as warnings.
    std::vector<exec::Fault> warnings;
    std::optional<exec::FaultKind> ended_by;
    /// At the end, in the order of Script::buffers. A device gives no bytes for a multisampled image.
    std::vector<Bytes> buffers;
    /// With `tracks_undefined`: for each buffer, which bytes a shader left without a defined value.
    std::vector<Bytes> undefined;

    bool passed() const { return failures.empty(); }
};

/// Throws Error if a shader does not fit its pipeline, and Unsupported, which names the feature.
Result run(const Script& script, const RunOptions& options = {});

/// The same, one RUN at a time. The script and the options must outlive it.
class Runner {
public:
    Runner(const Script& script, const RunOptions& options);
    ~Runner();

    /// Performs the commands before the next RUN, and returns that; null at the end.
    const Step* next();
    /// Performs that RUN.
    void launch();
    /// That RUN as a job of its own, on the bytes that the buffers hold now.
    workload::Job job() const;
    /// On a device: runs it for each element of `order`, with the replacements of `other` for a 1, and
    /// returns the nanoseconds of each. The buffers stay as they are.
    std::vector<double> time(const RunOptions& other, std::span<const std::uint32_t> order);
    Result& result();

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace whittle::script
