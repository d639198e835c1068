// What VIC 4.0's configuration struct (class NVB0B6) asks for.
#pragma once

#include <whittle/vic.h>

#include "common/result.hpp"
#include "vic/format.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace whittle::vic {

inline constexpr std::int32_t kLongestSide = 1 << 14;
inline constexpr std::int32_t kOne = 1 << 16;  ///< a source pixel

/// `right` and `bottom` are just outside it.
struct Rect {
    std::int32_t left = 0, top = 0, right = 0, bottom = 0;

    constexpr bool empty() const { return left >= right || top >= bottom; }
    constexpr bool has_row(std::int32_t y) const { return y >= top && y < bottom; }
    constexpr bool contains(std::int32_t x, std::int32_t y) const {
        return x >= left && x < right && has_row(y);
    }
};

constexpr Rect common_part(const Rect& a, const Rect& b) {
    return {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
            std::min(a.bottom, b.bottom)};
}

/// A row makes one channel from three and an offset. Each is a signed 20-bit number.
struct Matrix {
    std::array<std::array<std::int32_t, 4>, 3> rows{{{256, 0, 0, 0}, {0, 256, 0, 0}, {0, 0, 256, 0}}};
    std::uint32_t shift = 0;

    bool operator==(const Matrix&) const = default;
};

/// What happens to a pixel's colours. By default, nothing.
struct Colours {
    Matrix matrix;
    std::int32_t low = 0;  ///< the soft clamp, in 10 bits
    std::int32_t high = 1023;

    bool change_nothing() const { return matrix == Matrix{} && low < 4 && high >= 1020; }
};

enum class Filter : std::uint8_t { Nearest, Bilinear, Bicubic };
enum class Blend : std::uint8_t { Replace, Over, Premultiplied };

struct SurfaceConfig {
    const Format* format = nullptr;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t block_gobs = 0;
    std::array<std::uint32_t, 2> padded_widths{};  ///< of luma and chroma, in elements; 0 for the least
};

/// How a slot's pixels go onto the output.
struct Paint {
    Colours colours;
    std::optional<std::uint32_t> alpha;  ///< in place of the pixels' own
    Blend blend = Blend::Replace;
    std::uint32_t opacity = 255;
};

struct SlotConfig {
    SurfaceConfig surface;
    Rect source;  ///< in units of 1 / kOne
    Rect destination;
    std::array<Filter, 2> filters{};  ///< across and down
    Paint paint;
};

struct Config {
    SurfaceConfig output;
    Rect target;
    Pixel background{};
    std::optional<std::uint32_t> alpha;  ///< of the whole output, in place of the composed one
    Matrix matrix;                       ///< for the composed pixels
    std::array<std::optional<SlotConfig>, WHITTLE_VIC_SLOTS> slots;
};

/// Fails for a feature that would change the picture and is not implemented.
whittle_result parse(std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE> bytes, Config& config);

}  // namespace whittle::vic
