#include "astc/level.hpp"

#include "astc/constants.glsl"

#include <bit>

namespace whittle::astc {

using kernels::divide_up;
using kernels::invalid;

whittle_result check(const whittle_astc_format& format) {
    if (std::bit_cast<std::uint32_t>(format.profile) > WHITTLE_ASTC_HDR)
        return invalid("the profile is unknown");
    if (std::bit_cast<std::uint32_t>(format.target) > WHITTLE_ASTC_BC7)
        return invalid("the target is unknown");
    if (!footprint_index(footprint_of(format))) return invalid("the block size is not an ASTC footprint");
    if (format.profile == WHITTLE_ASTC_SRGB && has_halves(format.target))
        return invalid("the sRGB profile has no floats: use the LDR profile");
    if (format.profile == WHITTLE_ASTC_HDR && !has_halves(target_of(format)))
        return invalid("the only BC target of the HDR profile is BC6H");
    return kernels::kDone;
}

whittle_result resolve(whittle_astc_format format, const whittle_astc_level& given, std::uint64_t blocks_size,
                       std::optional<std::uint64_t> texels_size, Level& level) {
    const Footprint block = footprint_of(format);
    const Footprint size{given.width, given.height, std::max(given.depth, 1U)};
    if (given.layers > 1 && (size.depth > 1 || block.depth > 1))
        return invalid("a 3D level has only one layer");
    const auto blocks = [](std::uint32_t texels, std::uint32_t side) {
        return static_cast<std::uint32_t>(divide_up(texels, side));
    };
    const Footprint count{blocks(size.width, block.width), blocks(size.height, block.height),
                          blocks(size.depth, block.depth)};
    level = {size, given.layers, count, {}, {}};
    const whittle_result result = kernels::resolve(
        given.blocks,
        {std::uint64_t{count.width} * kBlockSize, count.height, given.layers, kBlockSize, count.depth},
        blocks_size, level.blocks);
    if (kernels::failed(result) || !texels_size) return result;
    if (given.texels.block_gobs != 0) return invalid("texels cannot be block-linear");
    const whittle_astc_target target = target_of(format);
    return kernels::resolve(
        given.texels,
        {std::uint64_t{elements_in(size.width, target)} * element_size(target),
         elements_in(size.height, target), given.layers * size.depth, element_size(target)},
        *texels_size, level.texels);
}

Parameters parameters_of(const Level& level, whittle_astc_format format, std::uint64_t blocks_from,
                         std::uint64_t texels_from) {
    const auto blocks = [](std::uint64_t bytes) { return static_cast<std::uint32_t>(bytes / kBlockSize); };
    const auto texels = [&](std::uint64_t bytes) {
        return static_cast<std::uint32_t>(bytes / element_size(target_of(format)));
    };
    const auto log = [](std::uint32_t power) { return static_cast<std::uint32_t>(std::countr_zero(power)); };
    const kernels::Surface& from = level.blocks;
    const bool has_slices = level.count.depth > 1;
    std::uint32_t layout =
        from.block_gobs == 0 ? ASTC_LINEAR
                             : log(from.block_gobs) | log(from.block_slices) << 4 | (has_slices ? 0x100 : 0);
    if (format.block_depth > 1) layout = (layout & 0xFFF) | level.size.depth << 12;
    return {level.size.width,
            level.size.height,
            blocks(from.offset - blocks_from),
            blocks(from.row_pitch),
            blocks(has_slices ? from.slab_pitch : from.layer_pitch),
            layout,
            texels(level.texels.offset - texels_from),
            texels(level.texels.row_pitch),
            texels(level.texels.layer_pitch)};
}

VkExtent3D groups_of(const Level& level, whittle_astc_format format, Tuning tuning) {
    constexpr std::uint64_t kEnoughGroups = 1024;  // to fill a large GPU
    const std::uint64_t across = divide_up(level.count.width, ASTC_TILE_WIDTH),
                        down = divide_up(level.count.height, ASTC_TILE_HEIGHT);
    const std::uint32_t deep = level.layers * level.count.depth;
    const std::uint64_t tiles = is_bc(format.target) ? 1
                                : tuning.tiles != 0
                                    ? tuning.tiles
                                    : std::clamp<std::uint64_t>(across * down * deep / kEnoughGroups, 1, 4);
    return {static_cast<std::uint32_t>(across), static_cast<std::uint32_t>(divide_up(down, tiles)), deep};
}

std::array<std::uint32_t, 6> constants_of(whittle_astc_format format, std::uint32_t widest_group,
                                          Tuning tuning) {
    // Teams as wide as a row of blocks has columns. For BC, at most an invocation for each of its blocks.
    const Footprint block = footprint_of(format);
    std::uint32_t invocations = ASTC_TILE_WIDTH * block.width * ASTC_ROW_STEP(block.height);
    while (invocations < (block.size() >= 64 ? 160 : 128)) invocations *= 2;
    if (is_bc(format.target))
        invocations = std::clamp(ASTC_TILE_WIDTH * ASTC_TILE_HEIGHT * block.size() / 16, 64U, 128U);
    if (tuning.group_size != 0) invocations = tuning.group_size;
    return {block.width,
            block.height,
            format.profile == WHITTLE_ASTC_SRGB ? 1U : 0U,
            std::min(static_cast<std::uint32_t>(kernels::round_up(invocations, 32)), widest_group),
            block.depth,
            format.profile == WHITTLE_ASTC_LDR && has_halves(format.target) ? 1U : 0U};
}

}  // namespace whittle::astc
