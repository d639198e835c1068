// The pixel formats.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace whittle::vic {

/// Red, green, blue and alpha; or Y, U, V and alpha.
using Pixel = std::array<std::uint32_t, 4>;
inline constexpr std::size_t kAlpha = 3;

/// Where a channel is. Pixel (x, y) has it in element x >> shift_x of row y >> shift_y of a plane.
struct Field {
    std::uint32_t bit = 0;   ///< in the little-endian element
    std::uint32_t bits = 0;  ///< 0 if the format lacks it
    std::uint32_t size = 0;  ///< of the element, in bytes
    std::uint32_t plane = 0;
    std::uint32_t shift_x = 0;
    std::uint32_t shift_y = 0;

    constexpr std::uint32_t mask() const { return (1U << bits) - 1; }
    /// The bits of the element that a store sets. A 10-bit sample has its two bytes to itself.
    constexpr std::uint32_t stored() const { return size == 2 && bits == 10 ? 0xFFFF : mask() << bit; }
};

struct Format {
    /// The fast paths know the first two.
    enum Kind : std::uint8_t { kWords, kPlanes420, kOther };

    std::uint32_t code;  ///< in the configuration struct
    std::string_view name;
    std::array<Field, 4> fields;  ///< the last is padding if there is no alpha
    bool is_yuv;
    bool has_alpha;

    std::uint32_t planes = std::max(fields[1].plane, fields[2].plane) + 1;
    std::uint32_t depth = fields[0].bits > 8 ? 10 : 8;  ///< to which a narrower channel is widened
    Kind kind = fields[0].bits != 8                          ? kOther
                : fields[0].size == 4                        ? kWords
                : fields[1].shift_x + fields[1].shift_y == 2 ? kPlanes420
                                                             : kOther;
    /// The fast paths handle a pixel as a word, and this is the byte of each channel. With planes, the word
    /// has first chroma, luma, second chroma.
    Pixel bytes = kind == kWords
                      ? Pixel{fields[0].bit / 8, fields[1].bit / 8, fields[2].bit / 8, fields[3].bit / 8}
                  : kind == kPlanes420 && fields[1].bit != 0 ? Pixel{1, 2, 0, 3}
                                                             : Pixel{1, 0, 2, 3};

    /// Whether each plane can be copied by itself, as bytes.
    constexpr bool moves_as_bytes() const {
        return depth == 8 && fields[kAlpha].bits == 0 && (planes > 1 || fields[1].shift_x == 0);
    }
    /// The first channel in a plane.
    constexpr const Field& field_in(std::size_t plane) const { return fields[plane]; }
    constexpr std::uint32_t row_count(std::size_t plane, std::uint32_t height) const {
        const std::uint32_t shift = field_in(plane).shift_y;
        return (height + shift) >> shift;
    }
    /// The elements of a plane's row, in bytes.
    constexpr std::uint32_t row_size(std::size_t plane, std::uint32_t width) const {
        std::uint32_t most = 0;
        for (const Field& field : fields) {
            if (field.plane == plane)
                most = std::max(most, ((width + field.shift_x) >> field.shift_x) * field.size);
        }
        return most;
    }
    /// What a field is multiplied by to repeat its bits up to `depth`, in 16.16.
    constexpr std::uint32_t widening(const Field& field) const {
        return ((1U << (16 + depth)) - 1) / field.mask();
    }
    /// The level of a channel that the format lacks.
    constexpr std::uint32_t absent(std::size_t channel) const {
        return channel == kAlpha ? (1U << depth) - 1 : 128;
    }
    constexpr bool has(std::size_t channel) const {
        return channel == kAlpha ? has_alpha : fields[channel].bits != 0;
    }

    constexpr std::uint32_t bit_of(std::size_t channel) const { return bytes[channel] * 8; }
    constexpr std::uint32_t pack(const Pixel& pixel) const {
        std::uint32_t word = 0;
        for (std::size_t c = 0; c < 4; ++c) word |= pixel[c] << bit_of(c);
        return word;
    }
    /// Four bytes of a plane that has one colour, for a format that moves as bytes.
    constexpr std::uint32_t pattern(std::size_t plane, const Pixel& pixel) const {
        std::uint32_t element = 0;
        for (std::size_t c = 0; c < 3; ++c) {
            if (fields[c].plane == plane) element |= pixel[c] >> (8 - fields[c].bits) << fields[c].bit;
        }
        return element * (field_in(plane).size == 1 ? 0x01010101 : 0x00010001);
    }
};

/// docs/vic.md explains their names. The eight orders of RGBA come first, and then NV12, NV21 and I420.
std::span<const Format> formats();

/// Null for an unknown one.
const Format* format_named(std::string_view name);
const Format* format_numbered(std::uint32_t code);

}  // namespace whittle::vic
