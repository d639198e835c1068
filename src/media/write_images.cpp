#include "common/surface.hpp"
#include "media/texture.hpp"

namespace whittle::media {
namespace {

void append(std::string& bytes, std::initializer_list<std::uint64_t> numbers, int size = 4) {
    for (const std::uint64_t number : numbers) {
        for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * i);
    }
}

/// A basic data format descriptor: RGBSDA, BT.709 primaries, straight alpha.
std::string format_descriptor(whittle_astc_profile profile) {
    constexpr std::uint32_t kAlpha = 15, kLinear = 0x10, kSignedFloat = 0xC0;
    constexpr std::uint32_t kMinusOne = 0xBF800000, kOne = 0x3F800000;
    const bool halves = profile == WHITTLE_ASTC_HDR;
    const bool srgb = profile == WHITTLE_ASTC_SRGB;
    const std::uint32_t bits = halves ? 16 : 8;
    std::string bytes;
    append(bytes, {92, 0, 88 << 16 | 2, (srgb ? 2U : 1U) << 16 | 0x0101, 0, bits / 2, 0});
    for (std::uint32_t c = 0; c < 4; ++c) {
        const std::uint32_t type = (c < 3 ? c : kAlpha | (srgb ? kLinear : 0)) | (halves ? kSignedFloat : 0);
        append(bytes,
               {type << 24 | (bits - 1) << 16 | c * bits, 0, halves ? kMinusOne : 0, halves ? kOne : 255});
    }
    return bytes;
}

std::string metadata(const Texture& texels) {
    const Shape& shape = texels.shape;
    std::string bytes;
    const auto add = [&](const std::string& key, const std::string& value) {
        append(bytes, {key.size() + value.size() + 2});
        bytes += key + '\0' + value + '\0';
        bytes.resize(kernels::round_up(bytes.size(), 4));
    };
    const std::string directions{shape.right_first ? 'l' : 'r', shape.bottom_first ? 'u' : 'd',
                                 shape.back_first ? 'o' : 'i'};
    if (directions != "rdi") add("KTXorientation", directions.substr(0, shape.depth != 0 ? 3 : 2));
    if (texels.swizzle != "rgba") add("KTXswizzle", texels.swizzle);
    add("KTXwriter", "whittle");
    return bytes;
}

}  // namespace

std::string ktx2_file(const Texture& texels) {
    constexpr VkFormat kFormats[] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB,
                                     VK_FORMAT_R16G16B16A16_SFLOAT};
    const std::uint64_t channel_size = texels.profile == WHITTLE_ASTC_HDR ? 2 : 1;
    const Shape& shape = texels.shape;
    const std::string descriptor = format_descriptor(texels.profile);
    const std::string keys = metadata(texels);
    const std::uint64_t descriptor_at = 80 + 24 * texels.levels.size();
    const std::uint64_t keys_at = descriptor_at + descriptor.size();
    const std::uint64_t levels_at = kernels::round_up(keys_at + keys.size(), 4 * channel_size);
    std::uint64_t end = levels_at;
    for (const std::string& level : texels.levels) end += level.size();

    std::string bytes(kKtx2Magic);
    bytes.reserve(end);
    append(bytes, {static_cast<std::uint64_t>(kFormats[texels.profile]), channel_size, shape.width,
                   shape.height, shape.depth, shape.layers, shape.faces, texels.levels.size(), 0});
    append(bytes, {descriptor_at, descriptor.size(), keys_at, keys.size(), 0, 0, 0, 0});
    // The smallest level is stored first.
    for (const std::string& level : texels.levels) {
        end -= level.size();
        append(bytes, {end, level.size(), level.size()}, 8);
    }
    bytes += descriptor + keys;
    bytes.resize(levels_at);
    for (auto level = texels.levels.rbegin(); level != texels.levels.rend(); ++level) bytes += *level;
    return bytes;
}

}  // namespace whittle::media
