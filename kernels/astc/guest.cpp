// whittle_astc_lay_out: where a Tegra keeps the levels and layers of a texture.
#include "astc/level.hpp"

#include <bit>

namespace whittle::astc {
namespace {

using namespace kernels;

constexpr std::uint32_t kBlocksInGob = kGobWidth / kBlockSize;

/// A block is halved for as long as half of it holds all of `count`.
std::uint32_t shrunk(std::uint32_t gobs, std::uint64_t count) {
    while (gobs > 1 && count <= gobs / 2) gobs /= 2;
    return gobs;
}

whittle_result check(const whittle_astc_texture& texture) {
    constexpr std::uint32_t kLongest = 1 << 16;
    for (const std::uint32_t side : {texture.width, texture.height, texture.depth, texture.layers}) {
        if (side == 0 || side > kLongest)
            return invalid("a side or the number of layers is not from 1 to 65536");
    }
    if (texture.depth > 1 && texture.layers > 1) return invalid("a 3D texture has only one layer");
    if (texture.level_count == 0 || texture.level_count > 17)
        return invalid("the number of levels is not from 1 to 17");
    if (std::max({texture.block_height, texture.block_depth, texture.tile_width_spacing}) > 5)
        return invalid("an exponent of the block's size is above 5");
    return kDone;
}

whittle_layout blocks_of(const whittle_astc_texture& texture, Footprint block,
                         const whittle_astc_level& level, bool is_first, std::uint64_t& size) {
    const std::uint64_t columns = divide_up(level.width, block.width),
                        rows = divide_up(level.height, block.height);
    const std::uint64_t slices = divide_up(level.depth, block.depth);
    const std::uint32_t high = 1U << texture.block_height, deep = 1U << texture.block_depth;
    const std::uint32_t tile = kBlocksInGob << texture.tile_width_spacing;
    // Only a level that is larger than a tile on every axis is spaced.
    const bool is_spaced = columns > tile && rows > high * kGobHeight && slices >= deep;
    const whittle_layout layout{
        0, 0, static_cast<std::uint32_t>(round_up(columns, is_spaced ? tile : kBlocksInGob) * kBlockSize),
        shrunk(high, divide_up(rows, kGobHeight)),
        is_first && texture.level_count == 1 ? deep : shrunk(deep, slices)};
    size = layout.row_pitch * round_up(rows, layout.block_gobs * kGobHeight) *
           round_up(slices, layout.block_slices);
    return layout;
}

}  // namespace
}  // namespace whittle::astc

whittle_result whittle_astc_lay_out(whittle_astc_format format, const whittle_astc_texture* texture,
                                    whittle_astc_level* levels, uint64_t* blocks_size,
                                    uint64_t* texels_size) {
    using namespace whittle::astc;
    whittle_result result = texture && levels ? whittle::astc::check(format) : invalid("a pointer is null");
    if (!failed(result)) result = check(*texture);
    if (failed(result)) return result;
    if (format.block_depth > 1 && texture->layers > 1) return invalid("a 3D texture has only one layer");

    const whittle_astc_target target = target_of(format);
    std::uint64_t layer_size = 0, texels = 0;
    for (std::uint32_t i = 0; i < texture->level_count; ++i) {
        const auto side = [&](std::uint32_t first) { return std::max(first >> i, 1U); };
        whittle_astc_level& level = levels[i];
        level = {side(texture->width), side(texture->height), texture->layers, {},
                 {texels, 0, 0, 0},    side(texture->depth)};
        std::uint64_t size = 0;
        level.blocks = blocks_of(*texture, footprint_of(format), level, i == 0, size);
        level.blocks.offset = layer_size;
        layer_size += size;
        texels += std::uint64_t{elements_in(level.width, target)} * elements_in(level.height, target) *
                  level.depth * level.layers * element_size(target);
    }
    // A layer holds all its levels, and starts on a block of the first, or on a tile of them.
    const std::uint32_t gobs =
        texture->tile_width_spacing != 0
            ? 1U << (texture->tile_width_spacing + texture->block_height + texture->block_depth)
            : levels[0].blocks.block_gobs;
    if (texture->layers > 1) layer_size = round_up(layer_size, std::uint64_t{gobs} * kGobSize);
    for (std::uint32_t i = 0; i < texture->level_count; ++i) levels[i].blocks.layer_pitch = layer_size;
    if (blocks_size) *blocks_size = layer_size * texture->layers;
    if (texels_size) *texels_size = texels;
    return kDone;
}
