// The 16 colour endpoint modes.
#pragma once

#include <array>
#include <cstdint>

namespace whittle::astc {

using Colour = std::array<int, 4>;

/// A channel has 8 bits, or if it is HDR, 12 of a pseudo-logarithm.
struct Endpoints {
    Colour low{};
    Colour high{};
    bool hdr_colour = false;
    bool hdr_alpha = false;
};

constexpr std::uint32_t value_count(std::uint32_t mode) { return (mode / 4 + 1) * 2; }

/// `values` are unquantized. Those past the mode's count are ignored.
Endpoints decode_endpoints(std::uint32_t mode, std::array<int, 8> values);

}  // namespace whittle::astc
