// 4:2:0 pixels to words, in AVX2 or NEON. It is the loop in which most frames spend their time.
#pragma once

#include "vic/conversion.hpp"

namespace whittle::vic {

/// As convert_pairs, but only as many pairs as fill the processor's vectors. Returns how many that is.
std::size_t convert_whole_vectors(const Conversion& conversion, const std::uint8_t* luma,
                                  const std::uint8_t* chroma, std::size_t pairs, std::uint8_t* out);

}  // namespace whittle::vic
