// One job on a device, in which many modules take the place of one stage, to be compared and timed.
#pragma once

#include "check/backend.hpp"
#include "workload/job.hpp"

namespace whittle::check {

/// What it cannot do throws Unsupported.
class Arena {
public:
    using Contestant = vulkan::Session::Kernel;

    /// Runs the job as it is, which makes its own module contestant 0.
    Arena(const vulkan::Device& device, workload::Job job, std::size_t stage, double timeout_seconds);

    /// Compiles a module that has the interface of the job's. `executables` gets the driver's
    /// statistics, if it has any. Several threads may do this at once.
    Contestant enter(spirv::WordSpan module, std::vector<vulkan::Executable>* executables = nullptr);

    const workload::Job& job() const { return job_; }
    /// The bytes of each resource after contestant 0 has run; none for a large one that no shader can write.
    const std::vector<Bytes>& expected() const { return expected_; }
    /// Whether contestant 0 changed any.
    bool wrote() const { return wrote_; }
    /// The same for any contestant. They stay until the next run.
    const std::vector<Bytes>& run(Contestant contestant);
    /// Runs them in order, each on the job's own bytes, and returns the nanoseconds of each.
    std::vector<double> time(std::span<const Contestant> contestants);
    /// Each timed dispatch then does the job so many times, for a shader that ignores the third dimension.
    void repeat(std::uint32_t times) { timed_.groups[2] = job_.data.groups[2] * times; }
    /// Frees the bytes that only `run` needs.
    void drop_bytes();

private:
    vulkan::Device device_;
    /// Its data lacks the large resources that no shader can write: they stay on the device.
    workload::Job job_;
    std::size_t stage_;
    vulkan::Session session_;
    std::vector<Bytes> expected_;
    std::vector<Bytes> written_;
    bool wrote_ = false;
    Data timed_;                           ///< what each submission of timed runs uploads
    std::vector<std::uint32_t> restored_;  ///< before each timed run
    bool is_disturbed_ = false;            ///< the last run wrote other bytes, perhaps over an input
};

}  // namespace whittle::check
