// Compares what two shaders hand on, beside their resources: outputs, calls, and how each invocation ends.
#pragma once

#include "check/compare.hpp"
#include "exec/program.hpp"

namespace whittle::check {

struct Outputs {
    std::span<const exec::Port> ports;
    const exec::Invocations& invocations;
};

/// Adds to `result`, unless that has a difference already. What A leaves undefined is not compared, nor is an
/// invocation in which it faults.
void compare_outputs(const Outputs& a, const Outputs& b, double tolerance, Comparison& result);

Scalar scalar_of(const exec::Port& port);

}  // namespace whittle::check
