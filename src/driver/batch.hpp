// Builds many files on many threads, and writes what `whittle build` writes.
#pragma once

#include "driver/build.hpp"
#include "support/error.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace whittle::driver {

/// The command line asks for something that cannot be. Commands exit with 2.
class UsageError : public Error {
public:
    using Error::Error;
};

enum class Warnings : std::uint8_t { Show, Hide, AreErrors };

struct BatchInput {
    std::string path;
    std::optional<glsl::Stage> stage;
};

struct Batch {
    std::vector<BatchInput> inputs;
    BuildOptions build;
    std::string output;      ///< for a single input
    std::string output_dir;  ///< with neither, outputs go to the current folder
    std::string header;      ///< the array's name, if the outputs are C headers
    bool write_depfile = false;
    std::string depfile;         ///< for a single input; otherwise the output's path and ".d"
    std::string depfile_target;  ///< otherwise the output's path
    Warnings warnings = Warnings::Show;
    bool count_instructions = false;
    bool explains = false;
    /// Called on what was built, before it is written. With Error the job fails. With Unsupported the output
    /// is written, but has no verdict.
    std::function<void(const Input&, const spirv::Words&, Diagnostics&)> check;
    unsigned threads = 0;  ///< 0 for all that are available
};

/// One input and where its outputs go.
struct Job {
    BatchInput input;
    std::string output;
    std::string depfile;
    bool in_place = false;
};

/// One job for each distinct input. Throws UsageError if an output would land on another or on an input.
std::vector<Job> plan_jobs(const Batch& batch);

struct JobResult {
    bool built = false;  ///< if not, the job's outputs are as they were
    bool has_no_verdict = false;
    Diagnostics diagnostics;
    std::size_t instructions_before = 0;
    std::size_t instructions_after = 0;
};

/// The results are in the order of the jobs, and one that fails does not stop the others. `on_done` is called
/// after each, from its thread. Throws Error if the output folder cannot be made.
std::vector<JobResult> run_jobs(const Batch& batch, const std::vector<Job>& jobs,
                                const std::function<void()>& on_done);

}  // namespace whittle::driver
