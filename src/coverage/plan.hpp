// The draws that an emulated shader needs in a pipeline.
#pragma once

#include "spirv/binary.hpp"

#include <array>

namespace whittle::coverage {

/// Vulkan's standard positions within a pixel. Throws Unsupported but for 1, 2, 4, 8 or 16 samples.
std::array<double, 2> sample_position(std::uint32_t samples, std::uint32_t sample);

/// How many neighbouring samples share an invocation, at this minSampleShading.
std::uint32_t samples_per_invocation(std::uint32_t samples, float rate);

struct Pipeline {
    std::uint32_t samples = 1;
    std::uint32_t sample_mask = ~0U;
    float min_sample_shading = 0;
    bool tests = false;   ///< depth, depth bounds or stencil
    bool writes = false;  ///< depth or stencil
    bool counts_samples = false;
    bool earlier_stages_write = false;
    bool has_custom_locations = false;
    bool has_shading_rate = false;
    bool reads_other_samples = false;  ///< of an attachment that the draw writes

    bool splits_pixels() const { return samples_per_invocation(samples, min_sample_shading) < samples; }
};

/// The bits of the specialization constants from spirv::kFirstReplayId on: a sample, the mask of those that
/// it stands for, and its x and y.
using Replay = std::array<std::uint32_t, 4>;

struct Plan {
    /// One for each draw. None if there is one draw, which needs no constants.
    std::vector<Replay> replays;
    /// For those draws, or the one. Sample shading is off for any emulated shader: at any rate above 0, a
    /// device may split the pixel, and SampleMask with it.
    float min_sample_shading = 0;
    /// Each draw must start from the depth and stencil that the first one found.
    bool restores_depth = false;
};

/// For any valid fragment shader. Throws Unsupported, with the reason, if it is emulated and this pipeline
/// would not give the same results.
Plan plan(const spirv::Binary& module, const Pipeline& pipeline);

}  // namespace whittle::coverage
