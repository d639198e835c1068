// Checks a caller's format and levels, for the CPU and the shader alike.
#pragma once

#include <whittle/astc.h>

#include "astc/format.hpp"
#include "common/surface.hpp"

#include <algorithm>

namespace whittle::astc {

constexpr Footprint footprint_of(whittle_astc_format format) {
    return {format.block_width, format.block_height, std::max(format.block_depth, 1U)};
}

/// With FLOAT16 for the HDR profile's own, so that NATIVE is RGBA8.
constexpr whittle_astc_target target_of(whittle_astc_format format) {
    return format.profile == WHITTLE_ASTC_HDR && format.target == WHITTLE_ASTC_NATIVE ? WHITTLE_ASTC_FLOAT16
                                                                                      : format.target;
}
constexpr bool is_bc(whittle_astc_target target) { return target >= WHITTLE_ASTC_BC1; }
/// Whether a target is made from halves, and not from bytes.
constexpr bool has_halves(whittle_astc_target target) {
    return target == WHITTLE_ASTC_FLOAT16 || target == WHITTLE_ASTC_RGB9E5 || target == WHITTLE_ASTC_BC6H;
}

/// The output's elements are texels, or BC blocks.
constexpr std::uint32_t element_side(whittle_astc_target target) { return is_bc(target) ? 4 : 1; }
constexpr std::uint32_t element_size(whittle_astc_target target) {
    return std::array{4U, 8U, 4U, 8U, 16U, 16U, 16U}[target];
}
constexpr std::uint32_t elements_in(std::uint32_t texels, whittle_astc_target target) {
    return static_cast<std::uint32_t>(kernels::divide_up(texels, element_side(target)));
}

whittle_result check(const whittle_astc_format& format);

struct Level {
    Footprint size;  ///< in texels
    std::uint32_t layers = 0;
    Footprint count;  ///< of blocks
    kernels::Surface blocks;
    kernels::Surface texels;  ///< its layers are the level's layers or slices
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
Parameters parameters_of(const Level& level, whittle_astc_format format, std::uint64_t blocks_from,
                         std::uint64_t texels_from);
/// How a shader is run. A 0 leaves the choice to the library.
struct Tuning {
    std::uint32_t group_size = 0;
    std::uint32_t tiles = 0;  ///< for each workgroup. plain.comp can take only one.
};

VkExtent3D groups_of(const Level& level, whittle_astc_format format, Tuning tuning);
/// The specialization constants, for a device whose workgroups can be `widest_group` wide.
std::array<std::uint32_t, 6> constants_of(whittle_astc_format format, std::uint32_t widest_group,
                                          Tuning tuning = {});

}  // namespace whittle::astc
