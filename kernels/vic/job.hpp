// A configuration that is checked against its buffers and clipped, for the CPU and the shader alike.
#pragma once

#include "common/surface.hpp"
#include "vic/config.hpp"

namespace whittle::vic {

struct Image {
    const Format* format = nullptr;
    std::array<kernels::Surface, 3> planes{};

    std::span<const kernels::Surface> used() const { return {planes.data(), format->planes}; }
};

/// Fails unless every plane lies within `buffer_size`.
whittle_result place(const SurfaceConfig& config, const whittle_vic_surface& where, std::uint64_t buffer_size,
                     Image& image);

/// Where output columns, or rows, are in a slot's source.
struct Axis {
    std::int64_t origin = 0;  ///< of output 0's centre
    std::int32_t step = kOne;
    std::int32_t first = 0;  ///< the pixels that a filter may read
    std::int32_t last = 0;
    Filter filter = Filter::Nearest;

    std::int32_t position(std::int32_t output) const {
        return static_cast<std::int32_t>(origin + std::int64_t{output} * step);
    }
    /// From an output pixel to its source pixel, in a slot that is not scaled.
    std::int32_t offset() const { return static_cast<std::int32_t>(origin >> 16); }
};

struct Slot {
    Image image;
    Rect shown;  ///< within the target, and not empty
    std::array<Axis, 2> axes;
    bool is_scaled = false;
    Paint paint;  ///< has an alpha if the format has none
};

struct Job {
    Image output;
    Rect target;
    Pixel background{};
    std::optional<std::uint32_t> alpha;  ///< there if the format has none
    Colours colours;
    std::array<Slot, WHITTLE_VIC_SLOTS> all_slots;
    std::size_t slot_count = 0;

    std::span<const Slot> slots() const { return {all_slots.data(), slot_count}; }
};

struct Buffers {
    std::uint64_t sources_size = 0;
    std::uint64_t output_size = 0;
    /// The output buffer's address less that of the sources, if they can overlap.
    std::optional<std::uint64_t> distance{};
};

/// `frame.config` is not read.
whittle_result resolve(const Config& config, const whittle_vic_frame& frame, const Buffers& buffers,
                       Job& job);

/// A job that only moves 4:2:0 pixels, in whole words, is a job for each plane whose pixels are those words.
bool moves_planes(const Job& job);
Job plane_job(const Job& job, std::size_t plane);

}  // namespace whittle::vic
