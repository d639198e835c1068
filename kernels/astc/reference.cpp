#include "astc/reference.hpp"

#include "astc/endpoints.hpp"

#include <algorithm>
#include <bit>

namespace whittle::astc {
namespace {

Texel error_colour(whittle_astc_profile profile) {
    return profile == WHITTLE_ASTC_HDR ? Texel{0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF} : Texel{0xFF, 0, 0xFF, 0xFF};
}

/// value / 65536, rounded toward zero; but 65535 is 1.
int half_from_unorm(int value) {
    if (value == 0xFFFF) return 0x3C00;
    if (value < 4) return value << 8;  // a subnormal
    const int top = static_cast<int>(std::bit_width(static_cast<unsigned>(value))) - 1;
    return (top - 1) << 10 | (value << 10 >> top & 0x3FF);
}

int half_from_logarithm(int value) {
    const int m = value & 0x7FF;
    const int mantissa = m < 512 ? 3 * m : m >= 1536 ? 5 * m - 2048 : 4 * m - 512;
    return std::min((value >> 11 << 10) + (mantissa >> 3), 0x7BFF);
}

/// A channel of the result, from the 16 bits that interpolation gives.
std::uint16_t finish(int value, bool is_hdr, whittle_astc_profile profile) {
    if (profile != WHITTLE_ASTC_HDR) return static_cast<std::uint16_t>(value >> 8);
    return static_cast<std::uint16_t>(is_hdr ? half_from_logarithm(value) : half_from_unorm(value));
}

Texel void_extent_colour(const Bits& bits, whittle_astc_profile profile) {
    const auto bound = [&](std::uint32_t index) { return bits.get(12 + 13 * index, 13); };
    const bool unbounded = (bound(0) & bound(1) & bound(2) & bound(3)) == 0x1FFF;
    const bool ordered = bound(0) < bound(1) && bound(2) < bound(3);
    const bool is_hdr = bits.get(9, 1) != 0;
    if (bits.get(10, 2) != 3 || !(unbounded || ordered) || (is_hdr && profile != WHITTLE_ASTC_HDR))
        return error_colour(profile);
    Texel texel;
    for (std::uint32_t c = 0; c < 4; ++c) {
        const auto value = static_cast<std::uint16_t>(bits.get(64 + 16 * c, 16));
        texel[c] = is_hdr ? value : finish(value, false, profile);
    }
    return texel;
}

/// Each partition's endpoints, expanded to 16 bits.
std::array<Endpoints, 4> read_endpoints(const Bits& bits, const Header& header,
                                        whittle_astc_profile profile) {
    std::array<int, 18> values;
    read_colours(bits, header.first_colour_bit, header.colour_range, {values.data(), header.colour_count});
    std::array<Endpoints, 4> all;
    const int* next = values.data();
    for (std::uint32_t p = 0; p < header.partitions; ++p) {
        const std::uint32_t mode = header.endpoint_modes[p];
        std::array<int, 8> own{};
        std::copy_n(next, value_count(mode), own.begin());
        next += value_count(mode);
        Endpoints& ends = all[p] = decode_endpoints(mode, own);
        for (std::size_t c = 0; c < 4; ++c) {
            const bool is_hdr = c == 3 ? ends.hdr_alpha : ends.hdr_colour;
            for (int* end : {&ends.low[c], &ends.high[c]})
                *end = is_hdr ? *end << 4 : *end << 8 | (profile == WHITTLE_ASTC_SRGB ? 0x80 : *end);
        }
    }
    return all;
}

/// The stored weights, and the weight that they give each texel.
class WeightGrid {
public:
    WeightGrid(const Bits& bits, const BlockMode& mode, Footprint footprint) : mode_(mode) {
        read_weights(bits, mode.range, {stored_.data(), mode.weight_count()});
        const auto scale = [](std::uint32_t side, std::uint32_t grid) {
            return (1024 + side / 2) / (side - 1) * (grid - 1);
        };
        scale_ = {scale(footprint.width, mode.grid.width), scale(footprint.height, mode.grid.height)};
    }

    int at(std::uint32_t x, std::uint32_t y, std::uint32_t plane) const {
        const std::uint32_t gs = (scale_.width * x + 32) >> 6;
        const std::uint32_t gt = (scale_.height * y + 32) >> 6;
        const int fs = static_cast<int>(gs & 15);
        const int ft = static_cast<int>(gt & 15);
        const auto p = [&](std::uint32_t down, std::uint32_t right) {
            return stored_[(((gt >> 4) + down) * mode_.grid.width + (gs >> 4) + right) * mode_.planes +
                           plane];
        };
        const int w11 = (fs * ft + 8) >> 4;
        return (p(0, 0) * (16 - fs - ft + w11) + p(0, 1) * (fs - w11) + p(1, 0) * (ft - w11) + p(1, 1) * w11 +
                8) >>
               4;
    }

private:
    BlockMode mode_;
    Footprint scale_;
    std::array<int, 64 + 2 * (kLongestSide + 1)> stored_{};  // the last texels read past the grid, times 0
};

}  // namespace

std::optional<Header> read_header(const Bits& bits, Footprint footprint) {
    const std::optional<BlockMode> mode = block_mode(bits.get(0, 11));
    if (!mode || mode->grid.width > footprint.width || mode->grid.height > footprint.height)
        return std::nullopt;
    Header header{*mode, bits.get(11, 2) + 1, bits.get(13, 10)};
    const std::uint32_t partitions = header.partitions;
    if (partitions == 4 && mode->planes == 2) return std::nullopt;

    std::uint32_t end = 128 - mode->weight_bits();  // of the bits that are left for colours
    const std::uint32_t selector = bits.get(23, 2);
    header.first_colour_bit = partitions == 1 ? 17 : 29;
    if (partitions == 1 || selector == 0) {
        header.endpoint_modes.fill(bits.get(header.first_colour_bit - 4, 4));
    } else {
        const std::uint32_t extra = 3 * partitions - 4;
        end -= extra;
        const std::uint32_t all = bits.get(25, 4) | bits.get(end, extra) << 4;
        for (std::uint32_t p = 0; p < partitions; ++p)
            header.endpoint_modes[p] = (selector - 1 + bit(all, p)) * 4 + (all >> (partitions + 2 * p) & 3);
    }
    if (mode->planes == 2) {
        end -= 2;
        header.second_plane = bits.get(end, 2);
    }

    for (std::uint32_t p = 0; p < partitions; ++p)
        header.colour_count += value_count(header.endpoint_modes[p]);
    const std::optional<std::uint32_t> range =
        colour_range(header.colour_count, static_cast<int>(end) - static_cast<int>(header.first_colour_bit));
    if (!range) return std::nullopt;
    header.colour_range = *range;
    return header;
}

void decode_block(const Bits& bits, Footprint footprint, whittle_astc_profile profile, Texels& texels) {
    const std::uint32_t count = footprint.width * footprint.height;
    const std::optional<Header> header = read_header(bits, footprint);
    if (!header) {
        const bool is_void_extent = bits.get(0, 9) == 0x1FC;
        std::fill_n(texels.begin(), count,
                    is_void_extent ? void_extent_colour(bits, profile) : error_colour(profile));
        return;
    }
    const std::array<Endpoints, 4> endpoints = read_endpoints(bits, *header, profile);
    const WeightGrid weights(bits, header->mode, footprint);
    const Partitioning partitioning(header->seed, header->partitions, count < 31);

    for (std::uint32_t y = 0; y < footprint.height; ++y) {
        for (std::uint32_t x = 0; x < footprint.width; ++x) {
            Texel& texel = texels[y * footprint.width + x];
            const Endpoints& ends = endpoints[header->partitions == 1 ? 0 : partitioning.at(x, y)];
            if (ends.hdr_colour && profile != WHITTLE_ASTC_HDR) {
                texel = error_colour(profile);
                continue;
            }
            const int first_plane = weights.at(x, y, 0);
            for (std::uint32_t c = 0; c < 4; ++c) {
                const int i = c == header->second_plane ? weights.at(x, y, 1) : first_plane;
                const int value = (ends.low[c] * (64 - i) + ends.high[c] * i + 32) >> 6;
                texel[c] = finish(value, c == 3 ? ends.hdr_alpha : ends.hdr_colour, profile);
            }
        }
    }
}

}  // namespace whittle::astc
