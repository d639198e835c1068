// The CPU reference: one block, by the specification's own steps.
#pragma once

#include <whittle/astc.h>

#include "astc/endpoints.hpp"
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

/// Bytes, or the bits of halves.
using Texel = std::array<std::uint16_t, 4>;
/// Slices of rows as long as the footprint is wide.
using Texels = std::array<Texel, kMostTexels>;

/// A profile, and whether it is decoded to halves.
struct Decoding {
    Decoding(whittle_astc_profile its_profile, bool to_halves = false)  // NOLINT: a profile has a usual mode
        : profile(its_profile), has_halves(to_halves || its_profile == WHITTLE_ASTC_HDR) {}

    whittle_astc_profile profile;
    bool has_halves;
};

/// That of a block with no header.
Texel one_colour(const Bits& bits, Footprint footprint, Decoding decoding);
/// Each partition's. Outside the HDR profile, both ends of an HDR partition are magenta.
std::array<Endpoints, 4> read_endpoints(const Bits& bits, const Header& header, whittle_astc_profile profile);

void decode_block(const Bits& bits, Footprint footprint, Decoding decoding, Texels& texels);

/// decode_rgb9e5, from halves.
std::uint32_t shared_exponent(const Texel& halves);

}  // namespace whittle::astc
