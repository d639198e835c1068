// Seeded inputs that suit the types of a plan's resources.
#pragma once

#include "check/plan.hpp"

namespace whittle::check {

/// The same on every machine. Runs differ in style as well as in values.
Data make_inputs(const Plan& plan, std::uint64_t seed, std::uint32_t run);

}  // namespace whittle::check
