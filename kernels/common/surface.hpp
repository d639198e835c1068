// Rows of bytes in a buffer, linear or in Tegra's block-linear order.
//
// A GOB is 64 bytes by 8 rows. A block is one GOB wide, 1 to 32 high and 1 to 32 deep. Blocks lie in rows,
// and rows in slabs.
#pragma once

#include "common/result.hpp"

#include <cstdint>

namespace whittle::kernels {

inline constexpr std::uint32_t kGobWidth = 64;
inline constexpr std::uint32_t kGobHeight = 8;
inline constexpr std::uint32_t kGobSize = kGobWidth * kGobHeight;

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t unit) {
    return (value + unit - 1) / unit;
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
    return divide_up(value, unit) * unit;
}

/// A whittle_layout with its defaults filled in.
struct Surface {
    std::uint64_t offset = 0;
    std::uint64_t layer_pitch = 0;
    std::uint64_t row_pitch = 0;
    std::uint32_t block_gobs = 0;
    std::uint64_t size = 0;  ///< from `offset` to the end of the last byte that holds data
    std::uint32_t block_slices = 1;
    std::uint64_t slab_pitch = 0;  ///< from one slice to that which is `block_slices` behind it

    /// How far byte `x` of any row is from the row's first.
    constexpr std::uint64_t column(std::uint64_t x) const {
        if (block_gobs == 0) return x;
        return x / kGobWidth * block_gobs * block_slices * kGobSize +
               ((x & 32) << 3 | (x & 16) << 1 | (x & 15));
    }

    /// Where byte `x` of row `y` is, from the start of the buffer.
    constexpr std::uint64_t address(std::uint64_t x, std::uint64_t y, std::uint64_t layer = 0,
                                    std::uint32_t slice = 0) const {
        std::uint64_t start = offset + layer * layer_pitch + column(x);
        if (slice != 0)
            start += slice / block_slices * slab_pitch + slice % block_slices * block_gobs * kGobSize;
        if (block_gobs == 0) return start + y * row_pitch;
        const std::uint64_t in_block = y & (std::uint64_t{block_gobs} * kGobHeight - 1);
        const std::uint64_t within = (y & 6) << 5 | (y & 1) << 4;
        return start + (y - in_block) * row_pitch * block_slices + in_block / kGobHeight * kGobSize + within;
    }
};

struct SurfaceShape {
    std::uint64_t row_size = 0;  ///< in bytes
    std::uint32_t rows = 0;
    std::uint32_t layers = 1;
    std::uint32_t alignment = 1;  ///< of the offset and the pitches
    std::uint32_t slices = 1;     ///< of each layer
};

/// Fails unless the surface has bytes, none of them twice, and all within the first `buffer_size`.
whittle_result resolve(const whittle_layout& layout, const SurfaceShape& shape, std::uint64_t buffer_size,
                       Surface& surface);

}  // namespace whittle::kernels
