// whittle_astc_decode: whole levels on the CPU.
#include "astc/level.hpp"
#include "astc/rows.hpp"
#include "astc/transcode.hpp"

#include <algorithm>

namespace whittle::astc {
namespace {

class LevelDecoder {
public:
    LevelDecoder(whittle_astc_format format, const Level& level, const std::uint8_t* blocks,
                 std::uint8_t* texels)
        : level_(level),
          footprint_(footprint_of(format)),
          target_(target_of(format)),
          decoding_(format.profile, has_halves(target_)),
          texel_size_(decoding_.has_halves ? 8 : 4),
          blocks_(blocks),
          texels_(texels) {}

    void run() {
        const std::uint32_t step = is_bc(target_) ? kPatch : 1;
        for (std::uint32_t layer = 0; layer < level_.layers; ++layer) {
            for (std::uint32_t slice = 0; slice < level_.count.depth; ++slice) {
                for (std::uint32_t row = 0; row < level_.count.height; row += step) {
                    for (std::uint32_t column = 0; column < level_.count.width; column += step)
                        is_bc(target_) ? transcode({column, row, slice, layer})
                                       : decode({column, row, slice, layer});
                }
            }
        }
    }

private:
    /// So many blocks on each side are always whole BC blocks.
    static constexpr std::uint32_t kPatch = 4;

    struct Place {
        std::uint32_t column, row, slice, layer;
    };

    Bits bits_at(const Place& at) const {
        return Bits(blocks_ +
                    level_.blocks.address(std::uint64_t{at.column} * kBlockSize, at.row, at.layer, at.slice));
    }

    /// The output from a block's first texel on.
    Window window_at(const Place& at) const {
        const std::uint32_t side = element_side(target_);
        return {texels_ + level_.texels.address(
                              std::uint64_t{at.column} * footprint_.width / side * element_size(target_),
                              at.row * footprint_.height / side, at.layer + at.slice * footprint_.depth),
                static_cast<std::size_t>(level_.texels.row_pitch),
                static_cast<std::size_t>(level_.texels.layer_pitch)};
    }

    /// The texels in the level of so many blocks across and down.
    Footprint part_at(const Place& at, std::uint32_t blocks) const {
        return {std::min(footprint_.width * blocks, level_.size.width - at.column * footprint_.width),
                std::min(footprint_.height * blocks, level_.size.height - at.row * footprint_.height),
                std::min(footprint_.depth, level_.size.depth - at.slice * footprint_.depth)};
    }

    Window scratch(std::uint32_t blocks) {
        const std::size_t pitch = blocks * footprint_.width * texel_size_;
        return {scratch_.data(), pitch, pitch * blocks * footprint_.height};
    }

    Texel texel_at(const Window& from, std::size_t x, std::size_t y, std::size_t z) const {
        const std::uint8_t* bytes = from.first + z * from.slice_pitch + y * from.row_pitch + x * texel_size_;
        Texel texel{bytes[0], bytes[1], bytes[2], bytes[3]};
        if (decoding_.has_halves) std::memcpy(texel.data(), bytes, sizeof(texel));
        return texel;
    }

    void decode(const Place& at) {
        const Footprint part = part_at(at, 1);
        const Window out = window_at(at);
        if (part == footprint_ && target_ != WHITTLE_ASTC_RGB9E5)
            return decode_rows(bits_at(at), footprint_, decoding_, out);
        const Window whole = scratch(1);
        decode_rows(bits_at(at), footprint_, decoding_, whole);
        for (std::size_t z = 0; z < part.depth; ++z) {
            for (std::size_t y = 0; y < part.height; ++y) {
                std::uint8_t* row = out.first + z * out.slice_pitch + y * out.row_pitch;
                if (target_ != WHITTLE_ASTC_RGB9E5) {
                    std::memcpy(row, whole.first + z * whole.slice_pitch + y * whole.row_pitch,
                                part.width * texel_size_);
                    continue;
                }
                for (std::size_t x = 0; x < part.width; ++x) {
                    const std::uint32_t word = shared_exponent(texel_at(whole, x, y, z));
                    std::memcpy(row + x * 4, &word, 4);
                }
            }
        }
    }

    /// What a block tells the encoder.
    struct Hint {
        Partitioning partitioning{0, 1, false};
        std::uint32_t second_plane = 0;
    };
    using Hints = std::array<Hint, kPatch * kPatch>;

    void transcode(const Place& at) {
        const Footprint part = part_at(at, kPatch);
        const Window patch = scratch(kPatch), out = window_at(at);
        Hints hints;
        for (std::uint32_t y = 0; y * footprint_.height < part.height; ++y) {
            for (std::uint32_t x = 0; x * footprint_.width < part.width; ++x) {
                const Bits bits = bits_at({at.column + x, at.row + y, at.slice, at.layer});
                std::uint8_t* first = patch.first + y * footprint_.height * patch.row_pitch +
                                      x * footprint_.width * texel_size_;
                decode_rows(bits, footprint_, decoding_, {first, patch.row_pitch, patch.slice_pitch});
                if (const std::optional<Header> header = read_header(bits, footprint_)) {
                    hints[y * kPatch + x] = {{header->seed, header->partitions, footprint_.size() < 31},
                                             header->mode.planes == 2 ? 4 + header->second_plane : 0};
                }
            }
        }
        const std::size_t size = element_size(target_);
        for (std::uint32_t z = 0; z < part.depth; ++z) {
            for (std::uint32_t y = 0; y < part.height; y += 4) {
                for (std::uint32_t x = 0; x < part.width; x += 4) {
                    std::memcpy(out.first + z * out.slice_pitch + y / 4 * out.row_pitch + x / 4 * size,
                                encode(gather(patch, part, hints, {x, y, z}), target_).data(), size);
                }
            }
        }
    }

    /// A texel past the level repeats the last one in it.
    BcSource gather(const Window& patch, Footprint part, const Hints& hints,
                    std::array<std::uint32_t, 3> corner) const {
        BcSource source;
        std::uint32_t first_label = 0;
        for (std::uint32_t i = 0; i < 16; ++i) {
            const std::uint32_t x = std::min(corner[0] + i % 4, part.width - 1),
                                y = std::min(corner[1] + i / 4, part.height - 1);
            const std::uint32_t block = y / footprint_.height * kPatch + x / footprint_.width;
            const std::uint32_t label =
                block * 4 +
                hints[block].partitioning.at(x % footprint_.width, y % footprint_.height, corner[2]);
            if (i == 0) first_label = label;
            source.texels[i] = texel_at(patch, x, y, corner[2]);
            source.other_partitions |= (label != first_label ? 1U : 0U) << i;
        }
        source.second_plane = hints[first_label / 4].second_plane;
        return source;
    }

    const Level& level_;
    Footprint footprint_;
    whittle_astc_target target_;
    Decoding decoding_;
    std::size_t texel_size_;
    const std::uint8_t* blocks_;
    std::uint8_t* texels_;
    std::array<std::uint8_t, kPatch * kPatch * kMostTexels * sizeof(Texel)> scratch_;
};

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
            if (writing)
                LevelDecoder(format, level, static_cast<const std::uint8_t*>(blocks),
                             static_cast<std::uint8_t*>(texels))
                    .run();
        }
    }
    return kDone;
}
