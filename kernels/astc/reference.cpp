#include "astc/reference.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace whittle::astc {
namespace {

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
std::uint16_t finish(int value, bool is_hdr, Decoding decoding) {
    if (!decoding.has_halves) return static_cast<std::uint16_t>(value >> 8);
    return static_cast<std::uint16_t>(is_hdr ? half_from_logarithm(value) : half_from_unorm(value));
}

bool is_legal_void_extent(const Bits& bits, bool is_volume) {
    const std::uint32_t width = is_volume ? 9 : 13, first = is_volume ? 10 : 12;
    bool is_ordered = true;
    for (std::uint32_t at = first; at < 64; at += 2 * width)
        is_ordered &= bits.get(at, width) < bits.get(at + width, width);
    const bool is_unbounded = ~bits.from(0) >> first == 0;
    return bits.get(0, 9) == 0x1FC && (is_volume || bits.get(10, 2) == 3) && (is_ordered || is_unbounded);
}

/// The stored weights, and the weight that they give each texel.
class WeightGrid {
public:
    WeightGrid(const Bits& bits, const BlockMode& mode, Footprint footprint)
        : mode_(mode), footprint_(footprint) {
        read_weights(bits, mode.range, mode.weight_count(), stored_);
    }

    int at(std::uint32_t x, std::uint32_t y, std::uint32_t z, std::uint32_t plane) const {
        const Footprint& grid = mode_.grid;
        const auto place = [](std::uint32_t texel, std::uint32_t side, std::uint32_t points) {
            return side == 1
                       ? 0
                       : static_cast<int>(((1024 + side / 2) / (side - 1) * texel * (points - 1) + 32) >> 6);
        };
        const int gs = place(x, footprint_.width, grid.width), gt = place(y, footprint_.height, grid.height);
        const int gr = place(z, footprint_.depth, grid.depth);
        const int fs = gs & 15, ft = gt & 15;
        const auto row = static_cast<int>(grid.width), slice = static_cast<int>(grid.width * grid.height);
        // A point past the grid has no share.
        const auto p = [&](int offset) {
            const auto point =
                static_cast<std::uint32_t>((gr >> 4) * slice + (gt >> 4) * row + (gs >> 4) + offset);
            return point < grid.size() ? stored_[point * mode_.planes + plane] : 0;
        };
        if (footprint_.depth == 1) {
            const int w11 = (fs * ft + 8) >> 4;
            return (p(0) * (16 - fs - ft + w11) + p(1) * (fs - w11) + p(row) * (ft - w11) + p(row + 1) * w11 +
                    8) >>
                   4;
        }
        // The simplex steps along the axes in the order of their fractions.
        std::array<std::pair<int, int>, 3> axes{{{fs, 1}, {ft, row}, {gr & 15, slice}}};
        std::ranges::sort(axes, std::greater{});
        int sum = 8, share = 16, offset = 0;
        for (const auto& [fraction, stride] : axes) {
            sum += p(offset) * (share - fraction);
            share = fraction;
            offset += stride;
        }
        return (sum + p(offset) * share) >> 4;
    }

private:
    BlockMode mode_;
    Footprint footprint_;
    Sequence stored_;
};

}  // namespace

Texel one_colour(const Bits& bits, Footprint footprint, Decoding decoding) {
    const bool is_hdr = bits.get(9, 1) != 0;
    const bool is_legal =
        is_legal_void_extent(bits, footprint.depth > 1) && (!is_hdr || decoding.profile == WHITTLE_ASTC_HDR);
    if (!is_legal && decoding.profile == WHITTLE_ASTC_HDR) return {0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF};
    Texel texel;
    for (std::uint32_t c = 0; c < 4; ++c) {
        const auto value = static_cast<std::uint16_t>(is_legal ? bits.get(64 + 16 * c, 16)
                                                      : c == 1 ? 0
                                                               : 0xFFFF);
        texel[c] = is_legal && is_hdr ? value : finish(value, false, decoding);
    }
    return texel;
}

std::array<Endpoints, 4> read_endpoints(const Bits& bits, const Header& header,
                                        whittle_astc_profile profile) {
    Sequence values;
    std::fill_n(values.begin(), 32, 0);
    read_colours(bits, header.first_colour_bit, header.colour_range, header.colour_count, values);
    std::array<Endpoints, 4> all;
    const std::uint8_t* next = values.data();
    for (std::uint32_t p = 0; p < header.partitions; ++p) {
        const std::uint32_t mode = header.endpoint_modes[p];
        all[p] =
            decode_endpoints(mode, {next[0], next[1], next[2], next[3], next[4], next[5], next[6], next[7]});
        if (all[p].hdr_colour && profile != WHITTLE_ASTC_HDR)
            all[p] = {{255, 0, 255, 255}, {255, 0, 255, 255}};
        next += value_count(mode);
    }
    return all;
}

std::optional<Header> read_header(const Bits& bits, Footprint footprint) {
    const std::optional<BlockMode> mode = block_mode(bits.get(0, 11), footprint.depth > 1);
    if (!mode || mode->grid.width > footprint.width || mode->grid.height > footprint.height ||
        mode->grid.depth > footprint.depth)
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

void decode_block(const Bits& bits, Footprint footprint, Decoding decoding, Texels& texels) {
    const std::optional<Header> header = read_header(bits, footprint);
    if (!header) {
        std::fill_n(texels.begin(), footprint.size(), one_colour(bits, footprint, decoding));
        return;
    }
    const std::array<Endpoints, 4> endpoints = read_endpoints(bits, *header, decoding.profile);
    const WeightGrid weights(bits, header->mode, footprint);
    const Partitioning partitioning(header->seed, header->partitions, footprint.size() < 31);

    for (std::uint32_t index = 0; index < footprint.size(); ++index) {
        const std::uint32_t x = index % footprint.width, y = index / footprint.width % footprint.height;
        const std::uint32_t z = index / footprint.width / footprint.height;
        const Endpoints& ends = endpoints[partitioning.at(x, y, z)];
        const int first_plane = weights.at(x, y, z, 0);
        for (std::uint32_t c = 0; c < 4; ++c) {
            const bool is_hdr = c == 3 ? ends.hdr_alpha : ends.hdr_colour;
            const auto wide = [&](int end) {
                return is_hdr ? end << 4 : end << 8 | (decoding.profile == WHITTLE_ASTC_SRGB ? 0x80 : end);
            };
            const int i = c == header->second_plane ? weights.at(x, y, z, 1) : first_plane;
            texels[index][c] =
                finish((wide(ends.low[c]) * (64 - i) + wide(ends.high[c]) * i + 32) >> 6, is_hdr, decoding);
        }
    }
}

std::uint32_t shared_exponent(const Texel& halves) {
    std::array<std::uint32_t, 3> finite{};
    for (std::size_t c = 0; c < 3; ++c)
        finite[c] = halves[c] > 0x7C00 ? 0U : std::min<std::uint32_t>(halves[c], 0x7BFF);
    const std::uint32_t most = std::ranges::max(finite);
    const std::uint32_t exponent = most < 0x400 ? most >> 9 : (most >> 10) + 1;
    std::uint32_t word = exponent << 27;
    for (std::size_t c = 0; c < 3; ++c) {
        const std::uint32_t own = std::max(finite[c] >> 10, 1U);
        word |= (finite[c] - ((own - 1) << 10)) >> (exponent + 1 - own) << 9 * c;
    }
    return word;
}

}  // namespace whittle::astc
