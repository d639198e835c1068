// `check` and `bench` on the inputs of a script.
#pragma once

#include "check/check.hpp"
#include "script/run.hpp"

namespace whittle::check {

struct Scripted {
    const script::Script& script;
    std::string shader;      ///< the one that A and B stand for
    script::RunOptions run;  ///< where to run it
};

/// Runs the script with A and with B, and compares what each RUN can write. Of `options` it takes the
/// tolerance and the subgroup size.
Report check(const Shader& a, const Shader& b, const Scripted& scripted, const CheckOptions& options);

/// A sample is the sum of the script's RUN lines that use the shader, each on the bytes that it first meets.
BenchReport bench(const Shader& a, const Shader& b, const Scripted& scripted, const CheckOptions& options,
                  std::uint32_t samples);
/// Those RUN lines.
JobsToTime jobs_to_time(const Shader& shader, const Scripted& scripted, const CheckOptions& options);

}  // namespace whittle::check
