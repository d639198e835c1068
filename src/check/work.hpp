// How long the executor may take over one check.
#pragma once

#include "check/inputs.hpp"

namespace whittle::check {

/// For each run that is asked for, in steps of one invocation. A shader that takes more gets fewer runs.
inline constexpr std::uint64_t kWorkPerRun = 100'000'000;
inline constexpr const char* kTooLong =
    " runs were made, since each takes long; give fewer --groups, or more --runs";

inline std::uint64_t work_of(const exec::Program& program, const exec::Outcome& outcome) {
    const Extent size = program.group_size();
    return outcome.steps *
           (exec::has_workgroups(program.stage()) ? size[0] * size[1] * size[2] : kInvocationsPerRun);
}

}  // namespace whittle::check
