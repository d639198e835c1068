// The pixel formats. Whatever its format, a pixel is handled as a word of four bytes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace whittle::vic {

/// Red, green, blue and alpha; or Y, U, V and alpha.
using Pixel = std::array<std::uint32_t, 4>;
inline constexpr std::size_t kAlpha = 3;

struct Format {
    std::uint32_t code;  ///< in the configuration struct
    std::string_view name;
    std::uint32_t planes;  ///< with more than one, chroma has half the width and half the height
    /// Which byte of the word holds each channel. With planes, it has first chroma, luma, second chroma.
    Pixel bytes;
    bool has_alpha;

    constexpr bool is_yuv() const { return planes > 1; }
    /// The bytes of a pixel, or of a chroma sample, in a plane.
    constexpr std::uint32_t element_size(std::size_t plane) const {
        return planes == 1 ? 4 : planes == 2 && plane == 1 ? 2 : 1;
    }
    constexpr std::uint32_t bit_of(std::size_t channel) const { return bytes[channel] * 8; }

    constexpr std::uint32_t pack(const Pixel& pixel) const {
        std::uint32_t word = 0;
        for (std::size_t c = 0; c < 4; ++c) word |= pixel[c] << bit_of(c);
        return word;
    }
    constexpr Pixel unpack(std::uint32_t word) const {
        Pixel pixel{};
        for (std::size_t c = 0; c < 4; ++c) pixel[c] = word >> bit_of(c) & 255;
        return pixel;
    }
};

/// A name spells the bytes in memory. The hardware's names spell a little-endian word from its high end.
inline constexpr Format kFormats[] = {
    {31, "rgba", 1, {0, 1, 2, 3}, true},   // A8B8G8R8
    {32, "bgra", 1, {2, 1, 0, 3}, true},   // A8R8G8B8
    {33, "argb", 1, {1, 2, 3, 0}, true},   // B8G8R8A8
    {34, "abgr", 1, {3, 2, 1, 0}, true},   // R8G8B8A8
    {35, "rgbx", 1, {0, 1, 2, 3}, false},  // X8B8G8R8
    {36, "bgrx", 1, {2, 1, 0, 3}, false},  // X8R8G8B8
    {37, "xrgb", 1, {1, 2, 3, 0}, false},  // B8G8R8X8
    {38, "xbgr", 1, {3, 2, 1, 0}, false},  // R8G8B8X8
    {68, "nv12", 2, {1, 0, 2, 3}, false},  // Y8___V8U8_N420
    {67, "nv21", 2, {1, 2, 0, 3}, false},  // Y8___U8V8_N420
    {72, "i420", 3, {1, 0, 2, 3}, false},  // Y8___U8___V8_N420
};

/// Null for an unknown name.
constexpr const Format* format_named(std::string_view name) {
    for (const Format& format : kFormats) {
        if (format.name == name) return &format;
    }
    return nullptr;
}

}  // namespace whittle::vic
