// The definition of a composed frame, one pixel at a time. docs/vic.md has it in words.
#pragma once

#include "vic/job.hpp"

namespace whittle::vic {

/// The source pixels that make one output pixel along an axis, before they are clamped to it.
struct Taps {
    std::int32_t first = 0;
    std::int32_t count = 1;
    std::int32_t weights[4] = {256};  ///< their sum is 256
};

Taps taps_at(const Axis& axis, std::int32_t output);

Pixel convert(const Colours& colours, const Pixel& pixel);

void compose_reference(const Job& job, const std::uint8_t* sources, std::uint8_t* output);

}  // namespace whittle::vic
