// What the stages of a pipeline pay, built apart and linked.
#pragma once

#include "check/pipeline.hpp"
#include "cost/profile.hpp"

namespace whittle::cost {

struct PipelineProfile {
    std::vector<std::array<Profile, 2>> stages;  ///< each apart, and linked
    std::array<std::uint32_t, 2> locations{};
};

/// Counts draws on the CPU. With a `device`, it adds its driver's figures for each stage. Throws Unsupported
/// and Error.
PipelineProfile measure(const check::Pipelines& pipelines, const check::CheckOptions& options,
                        const vulkan::Device* device);

std::string to_text(const PipelineProfile& profile);
std::string to_json(const PipelineProfile& profile);

}  // namespace whittle::cost
