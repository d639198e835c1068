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

/// From colours of `from` bits to colours of `to` bits. Alpha stays as it is.
Pixel convert(const Colours& colours, const Pixel& pixel, std::uint32_t from = 8, std::uint32_t to = 8);

/// A channel of a frame's pixel, at the depth of its format.
std::uint32_t read_channel(const Image& image, std::size_t channel, std::uint32_t x, std::uint32_t y);

/// Stores the part of two by two pixels from an even place that is in the target. The pixels are in rows, and
/// one outside the target is its neighbour inside.
void store_quad(const Job& job, std::int32_t left, std::int32_t top, const std::array<Pixel, 4>& quad);

void compose_reference(const Job& job);

}  // namespace whittle::vic
