// Run an ASTC shader on a case, and return the texel buffer. For an image, each level's layout is taken as an
// image as wide and high as its pitches, so guard bytes surround the texels there too.
#pragma once

#include "cases.hpp"
#include "kernel_run/astc_device.hpp"

namespace whittle::astc {

/// The format of the integer views that a target is written to.
VkFormat view_format(whittle_astc_target target);

inline constexpr Tuning kPlainTuning{.tiles = 1};

/// Only for RGBA8 and RGBA16F.
std::span<const std::uint32_t> plain_shader_for(whittle_astc_target target, whittle_astc_output output);

/// Throws Error for undefined behaviour.
std::string run_on_executor(const Case& job, whittle_astc_output output, std::span<const std::uint32_t> spirv,
                            std::uint32_t subgroup_size = 32, Tuning tuning = {});

std::string run_on_device(const Case& job, whittle_astc_output output, kernels::Gpu& gpu,
                          DeviceDecoder& decoder);

}  // namespace whittle::astc
