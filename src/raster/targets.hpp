// What happens to one sample of the attachments.
#pragma once

#include "exec/sampling.hpp"
#include "raster/draw.hpp"

namespace whittle::raster {

struct Sample {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t index = 0;
};

/// The stencil and depth tests, with their writes. True if both pass.
bool test_sample(const Draw& draw, const Sample& sample, double depth, bool is_front,
                 std::optional<std::uint8_t> reference);

/// None is an undefined channel, which leaves the attachment's as it was.
using Color = std::array<std::optional<double>, 4>;

/// Blends and writes. `second` is the output with index 1.
void write_color(const workload::RasterState& state, const exec::Descriptor& target, const Sample& sample,
                 const Color& color, const Color& second);

/// The mean of each pixel's samples, or of integers the first.
void resolve(const workload::RasterState& state, const exec::Descriptor& from, const exec::Descriptor& to);

}  // namespace whittle::raster
