#include "astc/tables.hpp"

#include "astc/constants.glsl"
#include "astc/sequence.hpp"

#include <algorithm>
#include <bit>

namespace whittle::astc {
namespace {

using Words = std::array<std::uint32_t, ASTC_TABLE_WORDS>;

constexpr std::uint32_t kBothLanes = 0x00010001;
constexpr std::uint32_t kRangeWords = 16;
constexpr std::uint32_t kQuintDigits = ASTC_DIGITS + 256;

/// The factor that turns a value's bits, less the lowest, into 64 B. Each letter of B recurs at the same
/// distances below its highest place, so B is a product, cut short. The highest letter shows all distances.
std::uint32_t spreading_factor(const char* pattern, std::uint32_t bits) {
    std::uint32_t places = 0;
    for (; *pattern != 0; ++pattern)
        places = places << 1 | (static_cast<std::uint32_t>(*pattern - 'a') == bits - 1 ? 1 : 0);
    return places * 64 >> (bits - 1);
}

/// The members of Range in sequence.glsl. Values are unquantized to `to` bits.
std::array<std::uint32_t, kRangeWords> describe(Range range, std::span<const Unquantization> parameters,
                                                std::uint32_t to) {
    const std::uint32_t n = range.bits;
    const bool is_weight = to == 6;
    std::uint32_t scaled = (1U << n) - 1;
    std::uint32_t flag = 0, scale = 0, digit_scale = 0, flip = 0, bump = 0;
    if (range.base == 1) {
        for (std::uint32_t filled = n; filled <= to + 8; filled += n) scale |= 1U << (to + 8 - filled);
        flag = 1U << (n - 1);
        bump = is_weight ? 256 / flag : 0;
    } else if (n == 0) {
        digit_scale = 64 * 256 / (range.base - 1);
    } else {
        const Unquantization& row = *std::ranges::find(parameters, range.levels(), &Unquantization::levels);
        scaled -= 1;
        flag = 1;
        scale = spreading_factor(row.b, n);
        digit_scale = row.c * 64;
        flip = (256U << to) - 1;
        bump = is_weight ? 256 : 0;
    }

    // The bits of packed digits after each of the first three values, and after each of the last three.
    using Shares = std::array<std::uint32_t, 6>;
    const Shares shares = range.base == 3   ? Shares{2, 2, 1, 2, 1, 0}
                          : range.base == 5 ? Shares{3, 2, 2, 3, 2, 2}
                                            : Shares{};
    const auto digit_mask = [&](std::size_t i) {
        return ((1U << shares[i]) - 1 + (((1U << shares[i + 3]) - 1) << 16)) << n;
    };
    return {range.size_of(1),
            range.size_of(2),
            range.size_of(3),
            range.size_of(range.base == 3 ? 5 : 6),
            digit_mask(0),
            digit_mask(1),
            digit_mask(2),
            n,
            scaled * kBothLanes,
            flag * kBothLanes,
            scale,
            digit_scale,
            flip,
            bump,
            range.base == 3 ? 5U : 6U,
            range.base == 5 ? kQuintDigits : ASTC_DIGITS};
}

/// Those of weights, then those of colours.
void write_ranges(Words& words) {
    const auto write = [&](std::uint32_t place, const std::array<std::uint32_t, kRangeWords>& range) {
        std::ranges::copy(range, &words[ASTC_RANGES + place * kRangeWords]);
    };
    for (std::uint32_t i = 0; i < kWeightRanges; ++i)
        write(i, describe(kRanges[i], kWeightUnquantization, 6));
    for (std::uint32_t i = kFirstColourRange; i < kRanges.size(); ++i)
        write(kWeightRanges + i, describe(kRanges[i], kColourUnquantization, 8));
}

/// By packed bits: three digits of 3 bits in each lane. Quints fill both lanes alike.
void write_digits(Words& words) {
    for (std::uint32_t packed = 0; packed < 256; ++packed) {
        const std::array<std::uint32_t, 5> t = unpack_trits(packed);
        words[ASTC_DIGITS + packed] = t[0] | t[1] << 3 | t[2] << 6 | t[3] << 16 | t[4] << 19;
    }
    for (std::uint32_t packed = 0; packed < 128; ++packed) {
        const std::array<std::uint32_t, 3> q = unpack_quints(packed);
        words[kQuintDigits + packed] = (q[0] | q[1] << 3 | q[2] << 6) * kBothLanes;
    }
}

/// By block mode, as astc.comp unpacks them. An illegal one has a grid that fits no footprint.
void write_modes(Words& words, std::uint32_t start, bool is_volume) {
    for (std::uint32_t bits = 0; bits < 2048; ++bits) {
        const std::optional<BlockMode> mode = block_mode(bits, is_volume);
        words[start + bits] = !mode ? 15
                                    : mode->grid.width | mode->grid.height << 4 | mode->weight_count() << 8 |
                                          mode->weight_bits() << 15 | mode->range << 22 |
                                          mode->grid.depth << 26 | mode->planes << 30;
    }
}

/// For each height of a block and of its grid: the entries of texels.glsl. They are by the row that an
/// invocation starts on, by its first four rows or the rest, by the right weight's share less one, and by
/// row.
void write_infill(Words& words, std::uint32_t height, std::uint32_t grid) {
    for (std::uint32_t t = 0; t < height; ++t) {
        const std::uint32_t gt = ((1024 + height / 2) / (height - 1) * (grid - 1) * t + 32) >> 6;
        const std::uint32_t upper = std::min(gt >> 4, grid - 2), ft = gt - upper * 16;
        const std::uint32_t step = ASTC_ROW_STEP(height), row = t / step;
        for (std::uint32_t fs = 1; fs <= 16; ++fs) {
            const std::uint32_t w11 = (fs * ft + 8) >> 4;
            words[(ASTC_INFILL_OF(height, grid) + t % step * 32 + row / 4 * 16 + fs - 1) * 4 + row % 4] =
                w11 | (ft - w11) << 14 | upper << 28;
        }
    }
}

/// BC7's shapes of two subsets, and then a byte for each split of the last 15 texels from the first: the
/// shape that puts the fewest on the wrong side.
void write_shapes(Words& words) {
    for (std::uint32_t i = 0; i < 64; ++i)
        words[ASTC_BC7_SHAPES + i] = kBc7Masks[i] | std::uint32_t{kBc7Anchors[i]} << 16;
    std::array<std::uint8_t, 256> ones{};
    for (std::uint32_t i = 0; i < ones.size(); ++i) ones[i] = static_cast<std::uint8_t>(std::popcount(i));
    for (std::uint32_t key = 0; key < 1U << 15; ++key) {
        std::uint32_t best = ~0U;
        for (std::uint32_t i = 0; i < 64; ++i) {
            const std::uint32_t wrong = kBc7Masks[i] ^ key << 1;
            const std::uint32_t count = std::uint32_t{ones[wrong & 255]} + ones[wrong >> 8];
            best = std::min(best, std::min(count, 16 - count) << 6 | i);
        }
        words[ASTC_BC7_NEAREST + key / 4] |= (best & 63) << key % 4 * 8;
    }
}

/// By pairs of values less one, then by bits left: the place of the range above the bits used; 0 if illegal.
void write_colour_ranges(Words& words) {
    for (std::uint32_t i = 0; i < 16 * 128; ++i) {
        const std::uint32_t count = (i / 128 + 1) * 2;
        if (const std::optional<std::uint32_t> range = colour_range(count, static_cast<int>(i % 128)))
            words[ASTC_COLOUR_RANGES + i] = (kWeightRanges + *range) << 8 | kRanges[*range].size_of(count);
    }
}

/// A word for each column, with 2 bits for each row. The pattern of one partition comes first, and then those
/// of two, three and four by seed.
void write_partitions(Words& words, std::uint32_t start, std::uint32_t side, bool small_block) {
    for (std::uint32_t pattern = 0; pattern < 3 * 1024; ++pattern) {
        const Partitioning partitioning(pattern % 1024, pattern / 1024 + 2, small_block);
        for (std::uint32_t x = 0; x < side; ++x) {
            for (std::uint32_t y = 0; y < side; ++y)
                words[start + (pattern + 1) * side + x] |= partitioning.at(x, y) << 2 * y;
        }
    }
}

}  // namespace

std::span<const std::uint32_t> tables() {
    static_assert(ASTC_PARTITIONS + 3073 * 12 <= ASTC_SMALL_PARTITIONS);
    static_assert(ASTC_SMALL_PARTITIONS + 3073 * 6 <= ASTC_VOLUME_MODES);
    static_assert(ASTC_INFILL_OF(12U, 13U) * 4 == ASTC_TABLE_WORDS);
    static Words words;
    [[maybe_unused]] static const bool is_written = [] {
        write_ranges(words);
        write_digits(words);
        write_modes(words, ASTC_MODES, false);
        write_modes(words, ASTC_VOLUME_MODES, true);
        write_colour_ranges(words);
        write_partitions(words, ASTC_PARTITIONS, 12, false);
        write_partitions(words, ASTC_SMALL_PARTITIONS, 6, true);
        write_shapes(words);
        for (const std::uint32_t height : {4U, 5U, 6U, 8U, 10U, 12U}) {
            for (std::uint32_t grid = 2; grid <= height; ++grid) write_infill(words, height, grid);
        }
        return true;
    }();
    return words;
}

}  // namespace whittle::astc
