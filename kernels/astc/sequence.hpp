// A block's bits, and the integer sequences in them.
#pragma once

#include "astc/format.hpp"

#include <span>

namespace whittle::astc {

class Bits {
public:
    /// Reads kBlockSize bytes.
    explicit Bits(const std::uint8_t* block);

    /// Up to 16 bits, from bit `first`. Those past the block are 0.
    std::uint32_t get(std::uint32_t first, std::uint32_t count) const;
    Bits reversed() const;

private:
    std::array<std::uint8_t, kBlockSize> bytes_;
};

/// Fill `values` from the sequence that starts at bit `first`, unquantized to 0..255 or to 0..64.
void read_colours(const Bits& bits, std::uint32_t first, std::uint32_t range, std::span<int> values);
void read_weights(const Bits& bits, std::uint32_t range, std::span<int> values);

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
