// A surface's planes, checked against their memory.
#pragma once

#include "common/surface.hpp"
#include "vic/config.hpp"

namespace whittle::vic {

/// The CPU knows it by its pointer, and a device by its buffer. With neither, it is only a size.
struct Memory {
    std::uint64_t size = 0;
    const void* pointer = nullptr;
    VkBuffer buffer = VK_NULL_HANDLE;
};

struct Plane : kernels::Surface {
    Memory memory;

    const std::uint8_t* bytes() const { return static_cast<const std::uint8_t*>(memory.pointer); }
    /// Only for a plane of the output.
    std::uint8_t* written() const { return const_cast<std::uint8_t*>(bytes()); }
};

/// From a row of a frame to the row of a plane that holds it.
struct RowMap {
    static constexpr std::uint32_t kNeither = 2;

    std::uint32_t shift = 0;
    std::uint32_t keep = ~0U;
    std::uint32_t set = 0;
    std::uint32_t last = ~0U;
    std::uint32_t previous_parity = kNeither;  ///< such rows are in the previous field

    constexpr std::uint32_t operator()(std::uint32_t y) const {
        return std::min((y >> shift & keep) | set, last);
    }
    bool operator==(const RowMap&) const = default;
};

struct Image {
    const Format* format = nullptr;
    std::array<Plane, 3> planes{};
    std::uint32_t width = 0;  ///< of the frame, which is twice as high as a field
    std::uint32_t height = 0;
    std::array<RowMap, 3> rows{};
    std::array<Plane, 3> previous{};  ///< of no size unless they are woven in

    std::span<const Plane> used() const { return {planes.data(), format->planes}; }
    bool is_progressive() const { return rows[0] == RowMap{} && rows[1] == RowMap{}; }
    /// The plane that holds a row of the frame's plane `index`.
    const Plane& holder(std::size_t index, std::uint32_t y) const {
        return y % 2 == rows[index].previous_parity ? previous[index] : planes[index];
    }

    /// Calls `visit(plane, index)` for the previous planes too.
    template <typename Visit>
    void each_plane(const Visit& visit) const {
        for (std::size_t i = 0; i < format->planes; ++i) {
            visit(planes[i], i);
            if (previous[i].size != 0) visit(previous[i], i);
        }
    }
};

/// What a plane's place depends on, besides its own surface.
struct Placing {
    Memory shared;  ///< for a plane that has none of its own
    std::uint32_t row_alignment = 1;
};

/// Fails unless every plane lies within its memory.
whittle_result place(const SurfaceConfig& config, const whittle_vic_surface& where, const Placing& placing,
                     Image& image);

/// Makes a frame of a placed surface. It places `previous` if that is woven in.
whittle_result deinterlace(const SlotConfig& config, const whittle_vic_surface& where,
                           const whittle_vic_surface& previous, const Placing& placing, Image& image);

}  // namespace whittle::vic
