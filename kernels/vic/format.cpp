#include "vic/format.hpp"

namespace whittle::vic {
namespace {

/// One element for each pixel. `order` names its channels from the lowest bit, and `widths` has their bits.
constexpr Format packed(std::uint32_t code, std::string_view name, std::string_view order, Pixel widths) {
    const bool is_yuv = order.find('y') != std::string_view::npos;
    const std::uint32_t size = (widths[0] + widths[1] + widths[2] + widths[3]) / 8;
    std::array<Field, 4> fields{};
    std::uint32_t bit = 0;
    for (std::size_t i = 0; i < order.size(); bit += widths[i++])
        fields[std::min(std::string_view(is_yuv ? "yuv" : "rgb").find(order[i]), kAlpha)] = {bit, widths[i],
                                                                                             size};
    return {code, name, fields, is_yuv, order.find('a') != std::string_view::npos};
}

constexpr Format bytes(std::uint32_t code, std::string_view name) {
    return packed(code, name, name, {8, 8, 8, 8});
}

/// Four bytes for two pixels.
constexpr Format pairs(std::uint32_t code, std::string_view name) {
    const auto bit = [&](char letter) { return static_cast<std::uint32_t>(name.find(letter)) * 8; };
    return {code, name, {{{bit('y'), 8, 2}, {bit('u'), 8, 4, 0, 1}, {bit('v'), 8, 4, 0, 1}}}, true, false};
}

enum Chroma : std::uint8_t { kUv, kVu, kApart };

constexpr Format planar(std::uint32_t code, std::string_view name, Chroma chroma, std::uint32_t shift_x,
                        std::uint32_t shift_y, Field luma = {0, 8, 1}) {
    const std::uint32_t size = chroma == kApart ? luma.size : luma.size * 2;
    const auto field = [&](bool is_second, std::uint32_t plane) {
        return Field{luma.bit + (is_second ? luma.size * 8 : 0), luma.bits, size, plane, shift_x, shift_y};
    };
    return {code,
            name,
            {luma, field(chroma == kVu, 1), field(chroma == kUv, chroma == kApart ? 2 : 1)},
            true,
            false};
}

/// Beside each is the hardware's name, which spells a little-endian word from its high end.
constexpr Format kFormats[] = {
    bytes(31, "rgba"),                               // A8B8G8R8
    bytes(32, "bgra"),                               // A8R8G8B8
    bytes(33, "argb"),                               // B8G8R8A8
    bytes(34, "abgr"),                               // R8G8B8A8
    bytes(35, "rgbx"),                               // X8B8G8R8
    bytes(36, "bgrx"),                               // X8R8G8B8
    bytes(37, "xrgb"),                               // B8G8R8X8
    bytes(38, "xbgr"),                               // R8G8B8X8
    planar(68, "nv12", kUv, 1, 1),                   // Y8___V8U8_N420
    planar(67, "nv21", kVu, 1, 1),                   // Y8___U8V8_N420
    planar(72, "i420", kApart, 1, 1),                // Y8___U8___V8_N420
    planar(64, "nv16", kUv, 1, 0),                   // Y8___V8U8_N422
    planar(63, "nv61", kVu, 1, 0),                   // Y8___U8V8_N422
    planar(70, "i422", kApart, 1, 0),                // Y8___U8___V8_N422
    planar(62, "nv24", kUv, 0, 0),                   // Y8___V8U8_N444
    planar(61, "nv42", kVu, 0, 0),                   // Y8___U8V8_N444
    planar(69, "i444", kApart, 0, 0),                // Y8___U8___V8_N444
    planar(66, "uv440", kUv, 0, 1),                  // Y8___V8U8_N422R
    planar(65, "vu440", kVu, 0, 1),                  // Y8___U8V8_N422R
    planar(71, "i440", kApart, 0, 1),                // Y8___U8___V8_N422R
    {1, "gray", {{{0, 8, 1}}}, true, false},         // L8
    pairs(57, "yuyv"),                               // Y8_U8__Y8_V8
    pairs(58, "yvyu"),                               // Y8_V8__Y8_U8
    pairs(59, "uyvy"),                               // U8_Y8__V8_Y8
    pairs(60, "vyuy"),                               // V8_Y8__U8_Y8
    bytes(51, "vuya"),                               // A8Y8U8V8
    bytes(52, "ayuv"),                               // V8U8Y8A8
    packed(9, "bgr565", "rgb", {5, 6, 5}),           // B5G6R5
    packed(10, "rgb565", "bgr", {5, 6, 5}),          // R5G6B5
    packed(13, "abgr1555", "rgba", {5, 5, 5, 1}),    // A1B5G5R5
    packed(14, "argb1555", "bgra", {5, 5, 5, 1}),    // A1R5G5B5
    packed(21, "xbgr1555", "rgbx", {5, 5, 5, 1}),    // X1B5G5R5
    packed(22, "xrgb1555", "bgrx", {5, 5, 5, 1}),    // X1R5G5B5
    packed(25, "abgr4444", "rgba", {4, 4, 4, 4}),    // A4B4G4R4
    packed(26, "argb4444", "bgra", {4, 4, 4, 4}),    // A4R4G4B4
    packed(39, "a2bgr10", "rgba", {10, 10, 10, 2}),  // A2B10G10R10
    packed(40, "a2rgb10", "bgra", {10, 10, 10, 2}),  // A2R10G10B10
    packed(41, "bgr10a2", "argb", {2, 10, 10, 10}),  // B10G10R10A2
    packed(42, "rgb10a2", "abgr", {2, 10, 10, 10}),  // R10G10B10A2
    planar(128, "p010", kUv, 1, 1, {6, 10, 2}),
    planar(129, "i010", kApart, 1, 1, {0, 10, 2}),
};

template <typename Key>
const Format* find(const Key& key, Key Format::*member) {
    const Format* found = std::ranges::find(kFormats, key, member);
    return found != std::end(kFormats) ? found : nullptr;
}

}  // namespace

std::span<const Format> formats() { return kFormats; }
const Format* format_named(std::string_view name) { return find(name, &Format::name); }
const Format* format_numbered(std::uint32_t code) { return find(code, &Format::code); }

}  // namespace whittle::vic
