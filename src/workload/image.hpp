// How the texels of an image lie in its bytes, and how a sampler reads them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace whittle::workload {

using Extent = std::array<std::uint32_t, 3>;

enum class Channel : std::uint8_t { Float, Unorm, Snorm, Sint, Uint };

struct BitField {
    std::uint8_t shift = 0;
    std::uint8_t width = 0;
};

/// Texels are tightly packed: samples, then columns, rows, slices or layers, and levels.
struct Image {
    Channel channel = Channel::Float;
    std::uint32_t channels = 4;
    std::uint32_t channel_size = 4;
    Extent extent{1, 1, 1};    ///< of level 0; the third is 1 unless the image is 3D
    std::uint32_t layers = 1;  ///< a cube has six
    std::uint32_t levels = 1;
    std::uint32_t samples = 1;
    /// For a texel of up to 32 bits whose channels are out of order or not whole bytes: where red, green,
    /// blue and alpha lie. `channels` and `channel_size` then only give its size.
    std::array<BitField, 4> fields{};
    bool is_srgb = false;

    std::uint32_t texel_size() const { return channels * channel_size; }
    Extent extent_of(std::uint32_t level) const {
        const auto halved = [&](std::uint32_t size) { return level < 32 ? std::max(size >> level, 1U) : 1; };
        return {halved(extent[0]), halved(extent[1]), halved(extent[2])};
    }
    /// The bytes before a level; for `levels`, those of the whole image.
    std::size_t offset_of(std::uint32_t level) const {
        std::size_t texels = 0;
        for (std::uint32_t i = 0; i < level; ++i) {
            const auto [width, height, depth] = extent_of(i);
            texels += std::size_t{width} * height * depth;
        }
        return texels * layers * samples * texel_size();
    }
};

/// In the order of VkSamplerAddressMode.
enum class Wrap : std::uint8_t { Repeat, Mirror, Clamp, Border, MirrorOnce };
/// In the order of VkCompareOp.
enum class Compare : std::uint8_t {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always
};

struct Sampler {
    bool magnifies_linearly = false;
    bool minifies_linearly = false;
    bool blends_levels = false;
    std::array<Wrap, 3> wrap{};
    Compare compare = Compare::LessOrEqual;
    std::array<float, 4> border{};
    float min_level = 0;
    float max_level = 1000;
    bool is_unnormalized = false;  ///< coordinates count texels
    // A device must be told these, which the executor sees from the shader and the image.
    bool compares = false;
    bool has_integer_border = false;
};

}  // namespace whittle::workload
