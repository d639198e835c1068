#include "astc/format.hpp"

#include <algorithm>
#include <bit>

namespace whittle::astc {
namespace {

std::optional<Footprint> weight_grid(std::uint32_t mode) {
    const std::uint32_t a = field(mode, 6, 5);
    const std::uint32_t b = field(mode, 8, 7);
    if (field(mode, 1, 0) != 0) {
        switch (field(mode, 3, 2)) {
        case 0: return {{b + 4, a + 2}};
        case 1: return {{b + 8, a + 2}};
        case 2: return {{a + 2, b + 8}};
        default: return b < 2 ? Footprint{a + 2, b + 6} : Footprint{b, a + 2};
        }
    }
    if (field(mode, 3, 2) == 0) return std::nullopt;
    if (b == 0) return {{12, a + 2}};
    if (b == 1) return {{a + 2, 12}};
    if (b == 2) return {{a + 6, field(mode, 10, 9) + 6}};
    if (a == 0) return {{6, 10}};
    if (a == 1) return {{10, 6}};
    return std::nullopt;
}

std::optional<Footprint> volume_grid(std::uint32_t mode) {
    const std::uint32_t a = field(mode, 6, 5) + 2;
    const std::uint32_t b = field(mode, 10, 9) + 2;
    if (field(mode, 1, 0) != 0) return {{a, field(mode, 8, 7) + 2, field(mode, 3, 2) + 2}};
    if (field(mode, 3, 2) == 0) return std::nullopt;
    switch (field(mode, 8, 7)) {
    case 0: return {{6, b, a}};
    case 1: return {{a, 6, b}};
    case 2: return {{a, b, 6}};
    default:
        return a == 5 ? std::nullopt
                      : std::optional(Footprint{a == 2 ? 6U : 2U, a == 3 ? 6U : 2U, a == 4 ? 6U : 2U});
    }
}

std::uint32_t hash52(std::uint32_t p) {
    p ^= p >> 15;
    p -= p << 17;
    p += p << 7;
    p += p << 4;
    p ^= p >> 5;
    p += p << 16;
    p ^= p >> 7;
    p ^= p >> 3;
    p ^= p << 6;
    return p ^ p >> 17;
}

}  // namespace

std::optional<std::uint32_t> footprint_index(Footprint footprint) {
    const auto flat = std::ranges::find(kFootprints, footprint);
    if (flat != kFootprints.end()) return static_cast<std::uint32_t>(flat - kFootprints.begin());
    const auto volume = std::ranges::find(kVolumeFootprints, footprint);
    if (volume == kVolumeFootprints.end()) return std::nullopt;
    return static_cast<std::uint32_t>(std::ssize(kFootprints) + (volume - kVolumeFootprints.begin()));
}

std::optional<BlockMode> block_mode(std::uint32_t bits, bool is_volume) {
    const std::optional<Footprint> grid = is_volume ? volume_grid(bits) : weight_grid(bits);
    if (!grid) return std::nullopt;
    const bool low_form = field(bits, 1, 0) != 0;
    const std::uint32_t rho = (low_form ? field(bits, 1, 0) : field(bits, 3, 2)) << 1 | bit(bits, 4);
    BlockMode mode{*grid, 1, rho - 2};
    if (low_form ||
        (is_volume ? field(bits, 8, 7) == 3 : field(bits, 8, 7) != 2)) {  // else they size the grid
        mode.range += 6 * bit(bits, 9);
        mode.planes += bit(bits, 10);
    }
    if (mode.weight_count() > 64 || mode.weight_bits() < 24 || mode.weight_bits() > 96) return std::nullopt;
    return mode;
}

std::optional<std::uint32_t> colour_range(std::uint32_t count, int bits) {
    // By pairs of values and by bits; 0 for none.
    static constexpr auto kLargest = [] {
        std::array<std::array<std::uint8_t, 128>, 10> table{};
        for (std::uint32_t pairs = 0; pairs < table.size(); ++pairs) {
            for (std::size_t range = kFirstColourRange; range < kRanges.size(); ++range) {
                for (std::uint32_t room = kRanges[range].size_of(pairs * 2); room < 128; ++room)
                    table[pairs][room] = static_cast<std::uint8_t>(range);
            }
        }
        return table;
    }();
    const std::uint32_t range =
        count <= 18 && bits >= 0 ? kLargest[count / 2][static_cast<std::size_t>(bits)] : 0;
    return range != 0 ? std::optional(range) : std::nullopt;
}

std::array<std::uint32_t, 5> unpack_trits(std::uint32_t packed) {
    std::uint32_t c = field(packed, 4, 0);
    std::uint32_t t3 = field(packed, 6, 5);
    std::uint32_t t4 = bit(packed, 7);
    if (field(packed, 4, 2) == 7) {
        c = field(packed, 7, 5) << 2 | field(packed, 1, 0);
        t3 = t4 = 2;
    } else if (t3 == 3) {
        t3 = t4;
        t4 = 2;
    }
    if (field(c, 1, 0) == 3) return {std::min(field(c, 3, 2), 2U), bit(c, 4), 2, t3, t4};
    if (field(c, 3, 2) == 3) return {field(c, 1, 0), 2, 2, t3, t4};
    return {field(c, 1, 0), field(c, 3, 2), bit(c, 4), t3, t4};
}

std::array<std::uint32_t, 3> unpack_quints(std::uint32_t packed) {
    std::uint32_t c = field(packed, 4, 0);
    std::uint32_t q2 = field(packed, 6, 5);
    if (field(packed, 2, 1) == 3) {
        if (q2 == 0) return {4, 4, bit(packed, 0) != 0 ? 4 : field(packed, 4, 3)};
        c = field(packed, 4, 3) << 3 | (q2 ^ 3) << 1 | bit(packed, 0);
        q2 = 4;
    }
    if (field(c, 2, 0) == 5) return {field(c, 4, 3), 4, q2};
    return {field(c, 2, 0), field(c, 4, 3), q2};
}

Partitioning::Partitioning(std::uint32_t seed, std::uint32_t count, bool small_block) : count_(count) {
    if (count == 1) return;
    const std::uint32_t random = hash52(seed + (count - 1) * 1024);
    const std::uint32_t by_seed = bit(seed, 1) != 0 ? 4 : 5;
    const std::uint32_t by_count = count == 3 ? 6 : 5;
    const auto slope = [&](std::uint32_t first_bit, bool seed_decides) {
        const std::uint32_t value = std::rotr(random, static_cast<int>(first_bit)) & 15;
        return value * value >> (seed_decides ? by_seed : by_count) << (small_block ? 1 : 0);
    };
    const bool odd = bit(seed, 0) != 0;
    constexpr std::uint32_t kBitsOfZ[] = {26, 30, 18, 22};
    for (std::uint32_t i = 0; i < count; ++i) {
        planes_[i] = {slope(8 * i, odd), slope(8 * i + 4, !odd),
                      slope(kBitsOfZ[i], odd == (bit(seed, 4) != 0)), random >> (14 - 4 * i)};
    }
}

std::uint32_t Partitioning::at(std::uint32_t x, std::uint32_t y, std::uint32_t z) const {
    std::uint32_t winner = 0;
    std::uint32_t highest = 0;
    for (std::uint32_t i = 0; i < count_; ++i) {
        const std::uint32_t height =
            (planes_[i].per_x * x + planes_[i].per_y * y + planes_[i].per_z * z + planes_[i].start) & 63;
        winner = height > highest ? i : winner;
        highest = std::max(highest, height);
    }
    return winner;
}

}  // namespace whittle::astc
