// A block's bits, and the integer sequences in them.
#pragma once

#include "astc/format.hpp"

#include <bit>
#include <cstring>
#include <span>

namespace whittle::astc {

class Bits {
public:
    /// Reads kBlockSize bytes.
    explicit Bits(const std::uint8_t* block) {
        static_assert(std::endian::native == std::endian::little);
        std::memcpy(&low_, block, 8);
        std::memcpy(&high_, block + 8, 8);
    }

    /// The 64 bits from bit `first`, which is below 128. Those past the block are 0.
    std::uint64_t from(std::uint32_t first) const {
        return first >= 64 ? high_ >> (first - 64) : low_ >> first | high_ << 1 << (63 - first);
    }
    /// Up to 31 bits.
    std::uint32_t get(std::uint32_t first, std::uint32_t count) const {
        return static_cast<std::uint32_t>(from(first)) & ((1U << count) - 1);
    }
    Bits reversed() const;
    /// With 0 from bit `end` on, which is from 1 to 128.
    Bits before(std::uint32_t end) const;

private:
    std::uint64_t low_;
    std::uint64_t high_;
};

/// A sequence is read in whole groups, so there is room after its at most 64 values.
using Sequence = std::array<std::uint8_t, 96>;

/// The `count` values of the sequence that starts at bit `first`, unquantized to 0..255 or to 0..64.
void read_colours(const Bits& bits, std::uint32_t first, std::uint32_t range, std::uint32_t count,
                  Sequence& values);
void read_weights(const Bits& bits, std::uint32_t range, std::uint32_t count, Sequence& values);

/// The specification's parameters C and B, for a range with a trit or a quint above one bit or more. B is
/// spelled from its highest bit, and `b` is bit 1 of the value.
struct Unquantization {
    std::uint32_t levels;
    std::uint32_t c;
    const char* b;
};

inline constexpr Unquantization kColourUnquantization[] = {
    {6, 204, "000000000"}, {10, 113, "000000000"}, {12, 93, "b000b0bb0"}, {20, 54, "b0000bb00"},
    {24, 44, "cb000cbcb"}, {40, 26, "cb0000cbc"},  {48, 22, "dcb000dcb"}, {80, 13, "dcb0000dc"},
    {96, 11, "edcb000ed"}, {160, 6, "edcb0000e"},  {192, 5, "fedcb000f"},
};
inline constexpr Unquantization kWeightUnquantization[] = {
    {6, 50, "0000000"}, {10, 28, "0000000"}, {12, 23, "b000b0b"}, {20, 13, "b0000b0"}, {24, 11, "cb000cb"},
};

}  // namespace whittle::astc
