// The shader's BC encoders, on the CPU.
#pragma once

#include <whittle/astc.h>

#include "astc/reference.hpp"

namespace whittle::astc {

/// bc/source.glsl says what these are.
struct BcSource {
    std::array<Texel, 16> texels{};
    std::uint32_t other_partitions = 0;
    std::uint32_t second_plane = 0;
};

/// BC1 has only the first two words.
std::array<std::uint32_t, 4> encode(const BcSource& source, whittle_astc_target target);

}  // namespace whittle::astc
