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

    bool operator==(const Rect&) const = default;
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
/// Where a chroma sample lies between the two pixels that share it, by the struct's numbers.
enum class Siting : std::uint8_t { First, Centre, Second };

struct SurfaceConfig {
    const Format* format = nullptr;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t block_gobs = 0;
    std::array<std::uint32_t, 2> padded_widths{};  ///< of luma and chroma, in elements; 0 for the least
    std::array<Siting, 2> sitings{Siting::Centre, Siting::Centre};  ///< across and down
};

inline constexpr std::uint32_t kFull = 1023;  ///< the highest level of a configuration

/// An 8-bit alpha in 10 bits.
constexpr std::uint32_t widened(std::uint32_t alpha) { return alpha << 2 | alpha >> 6; }

/// The struct's four choices, by its numbers. `Src` and `Dst` are the slot's alpha and that below it.
struct Factors {
    enum class Source : std::uint8_t { K1, K1Dst, RestOfK1Dst, K1Src, Zero };
    enum class Below : std::uint8_t { K1, K2, K1Dst, RestOfK1Dst, RestOfK1Src, Zero, One };
    enum class SourceAlpha : std::uint8_t { K1, K2, RestOfK1Dst, Zero };
    enum class BelowAlpha : std::uint8_t { K2, RestOfK1Src, Zero, One };

    Source source{};
    Below below{};
    SourceAlpha source_alpha{};
    BelowAlpha below_alpha{};

    bool operator==(const Factors&) const = default;
};

/// The fast paths know the first three.
enum class Blend : std::uint8_t { Replace, Over, Premultiplied, Factors };

/// How a slot's pixels go onto the output.
struct Paint {
    Colours colours;
    std::optional<std::uint32_t> alpha;  ///< in place of the pixels' own
    Blend blend = Blend::Replace;
    std::uint32_t opacity = kFull;  ///< K1
    std::uint32_t k2 = 0;
    Factors factors{};  ///< for Blend::Factors

    /// Those of any blend but Replace.
    constexpr Factors all_factors() const {
        if (blend == Blend::Factors) return factors;
        return {blend == Blend::Over ? Factors::Source::K1Src : Factors::Source::K1,
                Factors::Below::RestOfK1Src, Factors::SourceAlpha::K1, Factors::BelowAlpha::RestOfK1Src};
    }
};

/// A pixel is not drawn if the row makes a level from `low` to `high` of it.
struct LumaKey {
    std::array<std::int32_t, 4> row{256, 0, 0, 0};
    std::uint32_t shift = 0;
    std::int32_t low = 0;
    std::int32_t high = 0;
};

/// How a slot's surface becomes a frame. The arrays are for luma and for chroma.
struct Scan {
    enum Kind : std::uint8_t { kProgressive, kInterlaced, kField };

    Kind kind = kProgressive;
    std::array<bool, 2> is_top{};  ///< which field is shown, or held
    std::array<bool, 2> weaves{};  ///< else each of its rows is shown twice
    bool has_previous = false;     ///< a field to weave with
};

struct SlotConfig {
    SurfaceConfig surface;
    Rect source;  ///< in units of 1 / kOne
    Rect destination;
    std::array<Filter, 2> filters{};  ///< across and down
    Paint paint;
    Scan scan{};
    std::uint32_t clear_mask = 0;
    std::optional<LumaKey> key{};
};

/// What the output's alpha is, unless it is a constant.
enum class AlphaFrom : std::uint8_t { Blending, Output, Slot };

/// Its levels have 10 bits.
struct Config {
    SurfaceConfig output;  ///< as it lies in memory, so after the transposition
    Rect target;           ///< like all rectangles, before the flips
    Pixel background{};
    std::optional<std::uint32_t> alpha;  ///< of the whole output
    AlphaFrom alpha_from = AlphaFrom::Blending;
    std::size_t alpha_slot = 0;
    Matrix matrix;  ///< for the composed pixels
    std::array<bool, 2> flips{};
    bool transposes = false;  ///< after the flips
    std::array<Rect, WHITTLE_VIC_CLEAR_RECTS> clear_rects{};
    std::array<std::optional<SlotConfig>, WHITTLE_VIC_SLOTS> slots;
};

/// Fails for a feature that would change the picture and is not implemented.
whittle_result parse(std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE> bytes, Config& config);

}  // namespace whittle::vic
