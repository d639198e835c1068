// Seeded inputs that suit the types of a plan's resources.
#pragma once

#include "check/plan.hpp"
#include "exec/program.hpp"

namespace whittle::check {

/// The same on every machine. Runs differ in style as well as in values.
Data make_inputs(const Plan& plan, std::uint64_t seed, std::uint32_t run);

/// Values for the inputs and plain uniforms among `ports`. A port's values depend on its key, not its
/// position.
exec::Invocations make_invocations(const Plan& plan, std::span<const exec::Port> ports, std::uint32_t count,
                                   std::uint64_t seed, std::uint32_t run);

}  // namespace whittle::check
