#pragma once

#include "cost/profile.hpp"
#include "exec/program.hpp"

namespace whittle::cost {

/// Prices the counts of a program that has Probe::Counts. `outcome` is the sum of all its runs.
Profile tally(const check::Shader& shader, const exec::Program& program, const exec::Outcome& outcome);

/// Adds to `profile.advice`.
void advise(const check::Shader& shader, const exec::Program& program, const exec::Outcome& outcome,
            std::uint32_t subgroup_size, Profile& profile);

}  // namespace whittle::cost
