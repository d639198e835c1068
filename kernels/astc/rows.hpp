// The reference's texels of one block, a row at a time in vector registers.
#pragma once

#include "astc/reference.hpp"

namespace whittle::astc {

/// Where a whole block's texels go: four bytes each, or four halves.
struct Window {
    std::uint8_t* first = nullptr;
    std::size_t row_pitch = 0;
    std::size_t slice_pitch = 0;
};

void decode_rows(const Bits& bits, Footprint footprint, Decoding decoding, const Window& out);

}  // namespace whittle::astc
