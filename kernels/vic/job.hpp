// A configuration that is checked against its buffers and clipped, for the CPU and the shaders alike. Its
// rectangles and axes are those of the output in memory, so after the flips and the transposition.
#pragma once

#include "vic/image.hpp"

namespace whittle::vic {

/// Where output columns, or rows, are in a slot's source.
struct Axis {
    std::int64_t origin = 0;   ///< of output 0's centre
    std::int32_t step = kOne;  ///< negative after a flip
    std::int32_t first = 0;    ///< the pixels that a filter may read
    std::int32_t last = 0;
    Filter filter = Filter::Nearest;
    std::int32_t chroma_shift = 0;  ///< what siting adds to chroma's position

    std::int32_t position(std::int32_t output) const {
        return static_cast<std::int32_t>(origin + std::int64_t{output} * step);
    }
    /// From a position back to the first pixel that the filter reads.
    std::int32_t to_first_tap() const {
        return filter == Filter::Nearest ? 0 : filter == Filter::Bilinear ? kOne / 2 : kOne * 3 / 2;
    }
    /// From an output pixel to its source pixel, in a slot that is not scaled.
    std::int32_t offset() const { return static_cast<std::int32_t>(origin >> 16); }
    Axis for_chroma() const { return {origin + chroma_shift, step, first, last, filter}; }
};

struct Slot {
    Image image;
    Rect shown;  ///< within the target, and not empty
    std::array<Axis, 2> axes;
    bool is_scaled = false;        ///< or flipped
    Paint paint;                   ///< has an alpha if the format has none
    std::uint32_t clear_mask = 0;  ///< only of rectangles that touch it
    std::optional<LumaKey> key;
    bool gives_alpha = false;  ///< to the output
};

/// Its levels have the depth of the output's format.
struct Job {
    Image output;
    std::array<Siting, 2> sitings{Siting::Centre, Siting::Centre};
    Rect target;
    Pixel background{};
    std::optional<std::uint32_t> alpha;  ///< there if the format has none
    AlphaFrom alpha_from = AlphaFrom::Blending;
    Colours colours;
    bool is_transposed = false;  ///< the first axis then runs down each source
    std::array<Rect, WHITTLE_VIC_CLEAR_RECTS> clear_rects{};
    std::array<Slot, WHITTLE_VIC_SLOTS> all_slots;
    std::size_t slot_count = 0;

    std::span<const Slot> slots() const { return {all_slots.data(), slot_count}; }
    std::uint32_t depth() const { return output.format->depth; }
    std::uint32_t full() const { return (1U << depth()) - 1; }
    bool is_cleared(const Slot& slot, std::int32_t x, std::int32_t y) const;
    /// Whether every plane has a buffer, or a pointer.
    bool has_memory(bool on_device) const;
    /// Whether it can be composed in words of four bytes, each slot by one of the three usual blends.
    bool fits_words() const;
    /// Whether it only copies bytes from planes to the output's. Chroma may still be a mean of several.
    bool moves_bytes() const;
};

/// Of the two pixels that share a chroma sample, those whose mean it is. They may be one.
constexpr std::array<std::int32_t, 2> chroma_sources(Siting siting) {
    return {siting == Siting::Second ? 1 : 0, siting == Siting::First ? 0 : 1};
}

struct Buffers {
    Memory sources, output;
    bool on_device = false;
};

/// The frame's own, or its default.
std::uint32_t row_alignment(const whittle_vic_frame& frame);

/// `frame.config` is not read.
whittle_result resolve(const Config& config, const whittle_vic_frame& frame, const Buffers& buffers,
                       Job& job);

}  // namespace whittle::vic
