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

void read_sequence(const Bits& bits, std::uint32_t first, std::uint32_t range_index, const Table& table,
                   std::span<int> values) {
    const Range range = kRanges[range_index];
    const std::uint32_t end = first + range.size_of(static_cast<std::uint32_t>(values.size()));
    const auto take = [&](std::uint32_t count) {
        count = std::min(count, end - first);
        first += count;
        return bits.get(first - count, count);
    };
    // The bits of the packed trits or quints that follow each value of a group.
    using Group = std::array<std::uint32_t, 5>;
    const Group shares = range.base == 3 ? Group{2, 2, 1, 2, 1} : range.base == 5 ? Group{3, 2, 2} : Group{};
    const std::size_t group_size = range.base == 5 ? 3 : 5;

    for (std::size_t start = 0; start < values.size(); start += group_size) {
        const std::size_t count = std::min(group_size, values.size() - start);
        Group low{};
        std::uint32_t packed = 0;
        for (std::uint32_t i = 0, filled = 0; i < count; filled += shares[i++]) {
            const std::uint32_t both = take(range.bits + shares[i]);
            low[i] = both & ((1U << range.bits) - 1);
            packed |= both >> range.bits << filled;
        }
        Group digits{};
        if (range.base == 3) digits = unpack_trits(packed);
        if (range.base == 5) std::ranges::copy(unpack_quints(packed), digits.begin());
        for (std::size_t i = 0; i < count; ++i)
            values[start + i] = table[range_index][digits[i] << range.bits | low[i]];
    }
}

}  // namespace

Bits::Bits(const std::uint8_t* block) { std::copy_n(block, kBlockSize, bytes_.begin()); }

std::uint32_t Bits::get(std::uint32_t first, std::uint32_t count) const {
    std::uint32_t window = 0;
    for (std::uint32_t i = 0; i < 3 && first / 8 + i < kBlockSize; ++i)
        window |= std::uint32_t{bytes_[first / 8 + i]} << 8 * i;
    return window >> first % 8 & ((1U << count) - 1);
}

Bits Bits::reversed() const {
    Bits result = *this;
    std::ranges::reverse(result.bytes_);
    for (std::uint8_t& byte : result.bytes_) {
        int value = byte >> 4 | (byte & 0x0F) << 4;
        value = (value & 0xCC) >> 2 | (value & 0x33) << 2;
        byte = static_cast<std::uint8_t>((value & 0xAA) >> 1 | (value & 0x55) << 1);
    }
    return result;
}

void read_colours(const Bits& bits, std::uint32_t first, std::uint32_t range, std::span<int> values) {
    read_sequence(bits, first, range, kColours, values);
}

void read_weights(const Bits& bits, std::uint32_t range, std::span<int> values) {
    read_sequence(bits.reversed(), 0, range, kWeights, values);
}

}  // namespace whittle::astc
