// whittle_astc_decode: the reference, over whole levels.
#include "astc/level.hpp"
#include "astc/reference.hpp"

#include <algorithm>

namespace whittle::astc {
namespace {

void store_row(std::span<const Texel> row, whittle_astc_profile profile, std::uint8_t* out) {
    for (const Texel& texel : row) {
        for (const std::uint16_t channel : texel) {
            *out++ = static_cast<std::uint8_t>(channel);
            if (profile == WHITTLE_ASTC_HDR) *out++ = static_cast<std::uint8_t>(channel >> 8);
        }
    }
}

void decode_layer(whittle_astc_format format, const Level& level, std::uint32_t layer,
                  const std::uint8_t* blocks, std::uint8_t* texels) {
    const Footprint footprint = footprint_of(format);
    Texels decoded;
    for (std::uint64_t row = 0; row < level.count.height; ++row) {
        for (std::uint64_t column = 0; column < level.count.width; ++column) {
            const Bits bits(blocks + level.blocks.address(column * kBlockSize, row, layer));
            decode_block(bits, footprint, format.profile, decoded);
            const std::uint64_t left = column * footprint.width;
            const std::uint64_t top = row * footprint.height;
            const auto width =
                static_cast<std::size_t>(std::min<std::uint64_t>(footprint.width, level.width - left));
            for (std::uint32_t y = 0; y < footprint.height && top + y < level.height; ++y) {
                store_row({&decoded[std::size_t{y} * footprint.width], width}, format.profile,
                          texels + level.texels.address(left * texel_size(format.profile), top + y, layer));
            }
        }
    }
}

}  // namespace
}  // namespace whittle::astc

whittle_result whittle_astc_decode(whittle_astc_format format, const whittle_astc_level* levels,
                                   uint32_t level_count, const void* blocks, size_t blocks_size, void* texels,
                                   size_t texels_size) {
    using namespace whittle::astc;
    using namespace whittle::kernels;
    if (const whittle_result result = check(format); failed(result)) return result;
    if (level_count != 0 && (!levels || !blocks || !texels)) return invalid("a pointer is null");
    // The first round only checks, so that a failure writes nothing.
    for (const bool writing : {false, true}) {
        for (const whittle_astc_level& given : std::span(levels, level_count)) {
            Level level;
            if (const whittle_result result = resolve(format, given, blocks_size, texels_size, level);
                failed(result))
                return result;
            for (std::uint32_t layer = 0; writing && layer < level.layers; ++layer) {
                decode_layer(format, level, layer, static_cast<const std::uint8_t*>(blocks),
                             static_cast<std::uint8_t*>(texels));
            }
        }
    }
    return kDone;
}
