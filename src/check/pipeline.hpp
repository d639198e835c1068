// Draws two forms of a graphics pipeline on the same generated inputs.
#pragma once

#include <whittle/link.hpp>

#include "check/check.hpp"

namespace whittle::check {

/// Each has its stages in the order in which they run, and ends in a fragment shader.
struct Pipelines {
    std::vector<Shader> a, b;
    /// Of it, the masks say which channels count, and `a` gets (0, 0, 0, 1) for an absent attribute.
    LinkOptions state{};
};

/// The resources of all these stages. Throws as `make_plan` does.
Plan make_plan(std::span<const Shader> stages, const JobOptions& options);

/// On the device, or without one on the CPU, which draws only with a vertex and a fragment shader. Floats are
/// compared bit for bit unless there is a tolerance. Throws Unsupported and Error.
Report check(const Pipelines& pipelines, const CheckOptions& options, VulkanBackend* device);

BenchReport bench(const Pipelines& pipelines, const CheckOptions& options, VulkanBackend& device,
                  std::uint32_t samples);

struct CountedStage {
    exec::Program program;  ///< with Probe::Counts
    exec::Outcome outcome;  ///< of all draws
    std::uint32_t draws = 0;
};

/// Draws on the CPU: the stages of `a`, and then those of `b`. Throws Unsupported if no draw has a fragment.
std::vector<CountedStage> count(const Pipelines& pipelines, const CheckOptions& options);

}  // namespace whittle::check
