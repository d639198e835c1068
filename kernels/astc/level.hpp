// Checks a caller's format and levels, for the CPU and the shader alike.
#pragma once

#include <whittle/astc.h>

#include "astc/format.hpp"
#include "common/surface.hpp"

namespace whittle::astc {

constexpr Footprint footprint_of(whittle_astc_format format) {
    return {format.block_width, format.block_height};
}
constexpr std::uint32_t texel_size(whittle_astc_profile profile) {
    return profile == WHITTLE_ASTC_HDR ? 8 : 4;
}

whittle_result check(whittle_astc_format format);

struct Level {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t layers = 0;
    Footprint count;  ///< of blocks
    kernels::Surface blocks;
    kernels::Surface texels;
};

/// The format must have passed `check`. Without `texels_size`, the output is an image.
whittle_result resolve(whittle_astc_format format, const whittle_astc_level& given, std::uint64_t blocks_size,
                       std::optional<std::uint64_t> texels_size, Level& level);

/// The push constants of interface.glsl. Places are counted in blocks and texels, from the bound range.
struct Parameters {
    std::uint32_t width, height;
    std::uint32_t blocks_start, blocks_row, blocks_layer, gob_shift;
    std::uint32_t texels_start, texels_row, texels_layer;
};

/// The ranges that are bound start at `blocks_from` and `texels_from`, and are under 4 GiB.
Parameters parameters_of(const Level& level, whittle_astc_profile profile, std::uint64_t blocks_from,
                         std::uint64_t texels_from);
VkExtent3D groups_of(const Level& level);
/// The specialization constants, for a device whose workgroups can be `widest_group` wide.
std::array<std::uint32_t, 4> constants_of(whittle_astc_format format, std::uint32_t widest_group);

}  // namespace whittle::astc
