#pragma once

#include "cost/profile.hpp"
#include "exec/program.hpp"

namespace whittle::cost {

/// Prices the counts of a program that has Probe::Counts. `outcome` is the sum of all its runs.
Profile tally(const check::Shader& shader, const exec::Program& program, const exec::Outcome& outcome);

/// The shader as a driver would leave it; nothing if the optimizer cannot hold it.
std::optional<check::Shader> as_after_driver(const check::Shader& shader);

/// Asks the GPU model about the counts of such a shader.
std::vector<analysis::Estimate> estimate(const exec::Program& program, const exec::Outcome& outcome);

/// Adds to `profile.advice`.
void advise(const check::Shader& shader, const exec::Program& program, const exec::Outcome& outcome,
            std::uint32_t subgroup_size, Profile& profile);

}  // namespace whittle::cost
