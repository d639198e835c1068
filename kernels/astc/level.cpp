#include "astc/level.hpp"

#include "astc/constants.glsl"

#include <bit>

namespace whittle::astc {

using kernels::divide_up;
using kernels::invalid;

whittle_result check(whittle_astc_format format) {
    if (!footprint_index(footprint_of(format))) return invalid("the block size is not a 2D ASTC footprint");
    if (static_cast<std::uint32_t>(format.profile) > WHITTLE_ASTC_HDR)
        return invalid("the profile is unknown");
    return kernels::kDone;
}

whittle_result resolve(whittle_astc_format format, const whittle_astc_level& given, std::uint64_t blocks_size,
                       std::optional<std::uint64_t> texels_size, Level& level) {
    const Footprint count{static_cast<std::uint32_t>(divide_up(given.width, format.block_width)),
                          static_cast<std::uint32_t>(divide_up(given.height, format.block_height))};
    level = {given.width, given.height, given.layers, count, {}, {}};
    const whittle_result result = kernels::resolve(
        given.blocks, {std::uint64_t{count.width} * kBlockSize, count.height, given.layers, kBlockSize},
        blocks_size, level.blocks);
    if (kernels::failed(result) || !texels_size) return result;
    if (given.texels.block_gobs != 0) return invalid("texels cannot be block-linear");
    const std::uint32_t size = texel_size(format.profile);
    return kernels::resolve(given.texels,
                            {std::uint64_t{given.width} * size, given.height, given.layers, size},
                            *texels_size, level.texels);
}

Parameters parameters_of(const Level& level, whittle_astc_profile profile, std::uint64_t blocks_from,
                         std::uint64_t texels_from) {
    const auto blocks = [](std::uint64_t bytes) { return static_cast<std::uint32_t>(bytes / kBlockSize); };
    const auto texels = [&](std::uint64_t bytes) {
        return static_cast<std::uint32_t>(bytes / texel_size(profile));
    };
    const std::uint32_t gobs = level.blocks.block_gobs;
    return {level.width,
            level.height,
            blocks(level.blocks.offset - blocks_from),
            blocks(level.blocks.row_pitch),
            blocks(level.blocks.layer_pitch),
            gobs == 0 ? ASTC_LINEAR : static_cast<std::uint32_t>(std::countr_zero(gobs)),
            texels(level.texels.offset - texels_from),
            texels(level.texels.row_pitch),
            texels(level.texels.layer_pitch)};
}

VkExtent3D groups_of(const Level& level) {
    return {static_cast<std::uint32_t>(divide_up(level.count.width, ASTC_TILE_WIDTH)),
            static_cast<std::uint32_t>(divide_up(level.count.height, ASTC_TILE_HEIGHT)), level.layers};
}

std::array<std::uint32_t, 4> constants_of(whittle_astc_format format, std::uint32_t widest_group) {
    // A whole number of rounds then covers the columns of a tile.
    const std::uint32_t columns = ASTC_TILE_WIDTH * ASTC_TILE_HEIGHT * format.block_width;
    const std::uint32_t invocations = format.block_width == 12 ? columns * 2 / 3 : columns;
    return {format.block_width, format.block_height, format.profile == WHITTLE_ASTC_SRGB ? 1U : 0U,
            std::min(invocations, widest_group)};
}

}  // namespace whittle::astc
