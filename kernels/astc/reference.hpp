// The CPU reference: one block, by the specification's own steps.
#pragma once

#include <whittle/astc.h>

#include "astc/sequence.hpp"

namespace whittle::astc {

/// What the bits of a block with weights say about the rest.
struct Header {
    BlockMode mode;
    std::uint32_t partitions = 1;
    std::uint32_t seed = 0;
    std::array<std::uint32_t, 4> endpoint_modes{};
    std::uint32_t second_plane = 4;  ///< its channel, if there is one
    std::uint32_t first_colour_bit = 0;
    std::uint32_t colour_count = 0;
    std::uint32_t colour_range = 0;
};

/// None for an illegal block, and for a void extent.
std::optional<Header> read_header(const Bits& bits, Footprint footprint);

/// Bytes, or in the HDR profile the bits of halves.
using Texel = std::array<std::uint16_t, 4>;
/// Rows as long as the footprint is wide.
using Texels = std::array<Texel, std::size_t{kLongestSide} * kLongestSide>;

void decode_block(const Bits& bits, Footprint footprint, whittle_astc_profile profile, Texels& texels);

}  // namespace whittle::astc
