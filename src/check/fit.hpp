// Does a job suit the sizes of its buffers and images? What is timed or counted otherwise is mostly idle.
#pragma once

#include "check/trial.hpp"

namespace whittle::check {

/// Whether nine in ten of them were dropped.
bool mostly_dropped(std::span<const exec::StoreCount> stores);

/// Throws Unsupported, which says what to pass, if on each of the inputs nearly all of the shader's stores
/// fall outside, or nearly all workgroups lie outside its images and write nothing. The inputs are left as
/// they were.
void require_fit(const Plan& plan, const exec::Program& program, std::span<Case> inputs,
                 const std::string& name);

}  // namespace whittle::check
