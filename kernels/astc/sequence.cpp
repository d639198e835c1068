#include "astc/sequence.hpp"

#include <algorithm>

namespace whittle::astc {
namespace {

constexpr std::uint32_t replicate(std::uint32_t value, std::uint32_t bits, std::uint32_t to) {
    std::uint32_t filled = 0;
    std::uint32_t result = 0;
    for (; filled < to; filled += bits) result = result << bits | value;
    return result >> (filled - to);
}

/// To a number of `to` bits.
constexpr std::uint32_t unquantize(std::uint32_t value, Range range,
                                   std::span<const Unquantization> parameters, std::uint32_t to) {
    if (range.base == 1) return replicate(value, range.bits, to);
    if (range.bits == 0)
        return range.base == 3 ? std::array{0U, 32U, 63U}[value] : std::array{0U, 16U, 32U, 47U, 63U}[value];
    const Unquantization& row = *std::ranges::find(parameters, range.levels(), &Unquantization::levels);
    const std::uint32_t a = bit(value, 0) * ((2U << to) - 1);
    std::uint32_t b = 0;
    for (const char* letter = row.b; *letter != 0; ++letter)
        b = b << 1 | (*letter == '0' ? 0 : bit(value, static_cast<std::uint32_t>(*letter - 'a')));
    return (a & 1U << (to - 1)) | (((value >> range.bits) * row.c + b) ^ a) >> 2;
}

using Table = std::array<std::array<std::uint8_t, 256>, kRanges.size()>;

constexpr Table kColours = [] {
    Table table{};
    for (std::uint32_t range = kFirstColourRange; range < kRanges.size(); ++range) {
        for (std::uint32_t value = 0; value < kRanges[range].levels(); ++value)
            table[range][value] =
                static_cast<std::uint8_t>(unquantize(value, kRanges[range], kColourUnquantization, 8));
    }
    return table;
}();

constexpr Table kWeights = [] {
    Table table{};
    for (std::uint32_t range = 0; range < kWeightRanges; ++range) {
        for (std::uint32_t value = 0; value < kRanges[range].levels(); ++value) {
            const std::uint32_t weight = unquantize(value, kRanges[range], kWeightUnquantization, 6);
            table[range][value] = static_cast<std::uint8_t>(weight > 32 ? weight + 1 : weight);
        }
    }
    return table;
}();

/// By their packed bits.
struct Digits {
    std::array<std::array<std::uint8_t, 5>, 256> trits{}, quints{};

    Digits() {
        for (std::uint32_t packed = 0; packed < 256; ++packed) {
            std::ranges::copy(unpack_trits(packed), trits[packed].begin());
            std::ranges::copy(unpack_quints(packed & 127), quints[packed].begin());
        }
    }
};

/// `kShares` are the bits of the packed trits or quints that follow each value of a group.
template <std::uint32_t... kShares>
void read_groups(const Bits& bits, std::uint32_t first, std::uint32_t width, std::uint32_t count,
                 const std::array<std::uint8_t, 5>* digits, const std::uint8_t* levels,
                 std::uint8_t* values) {
    constexpr std::uint32_t kSize = sizeof...(kShares), kPacked = (kShares + ...);
    const std::uint64_t mask = (1U << width) - 1;
    for (std::uint32_t done = 0; done < count; done += kSize, first += kSize * width + kPacked) {
        std::uint64_t window = bits.from(first);
        std::uint64_t low[kSize];
        std::uint32_t packed = 0, filled = 0, i = 0;
        const auto take = [&](std::uint32_t share) {
            low[i++] = window & mask;
            packed |= (static_cast<std::uint32_t>(window >>= width) & ((1U << share) - 1)) << filled;
            window >>= share;
            filled += share;
        };
        (take(kShares), ...);
        i = 0;
        const auto put = [&](std::uint32_t) {
            values[done + i] =
                levels[(kPacked != 0 ? std::uint32_t{digits[packed][i % 5]} << width : 0) | low[i]];
            ++i;
        };
        (put(kShares), ...);
    }
}

void read_sequence(const Bits& all, std::uint32_t first, std::uint32_t range_index, std::uint32_t count,
                   const Table& table, Sequence& values) {
    static const Digits digits;
    const Range range = kRanges[range_index];
    const Bits bits = all.before(first + range.size_of(count));
    const std::uint8_t* levels = table[range_index].data();
    if (range.base == 3)
        return read_groups<2, 2, 1, 2, 1>(bits, first, range.bits, count, digits.trits.data(), levels,
                                          values.data());
    if (range.base == 5)
        return read_groups<3, 2, 2>(bits, first, range.bits, count, digits.quints.data(), levels,
                                    values.data());
    read_groups<0, 0, 0, 0, 0, 0, 0, 0>(bits, first, range.bits, count, nullptr, levels, values.data());
}

std::uint64_t mirrored(std::uint64_t word) {
    word = word >> 32 | word << 32;
    word = (word & 0xFFFF0000FFFF0000) >> 16 | (word & 0x0000FFFF0000FFFF) << 16;
    word = (word & 0xFF00FF00FF00FF00) >> 8 | (word & 0x00FF00FF00FF00FF) << 8;
    word = (word >> 4 & 0x0F0F0F0F0F0F0F0F) | (word & 0x0F0F0F0F0F0F0F0F) << 4;
    word = (word >> 2 & 0x3333333333333333) | (word & 0x3333333333333333) << 2;
    return (word >> 1 & 0x5555555555555555) | (word & 0x5555555555555555) << 1;
}

}  // namespace

Bits Bits::reversed() const {
    Bits result = *this;
    result.low_ = mirrored(high_);
    result.high_ = mirrored(low_);
    return result;
}

Bits Bits::before(std::uint32_t end) const {
    const std::uint64_t mask = ~std::uint64_t{0} >> (0 - end) % 64;
    Bits result = *this;
    result.low_ &= end > 64 ? ~std::uint64_t{0} : mask;
    result.high_ &= end > 64 ? mask : 0;
    return result;
}

void read_colours(const Bits& bits, std::uint32_t first, std::uint32_t range, std::uint32_t count,
                  Sequence& values) {
    read_sequence(bits, first, range, count, kColours, values);
}

void read_weights(const Bits& bits, std::uint32_t range, std::uint32_t count, Sequence& values) {
    read_sequence(bits.reversed(), 0, range, count, kWeights, values);
}

}  // namespace whittle::astc
