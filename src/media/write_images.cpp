#include "astc/level.hpp"
#include "media/texture.hpp"

namespace whittle::media {
namespace {

void append(std::string& bytes, std::initializer_list<std::uint64_t> numbers, int size = 4) {
    for (const std::uint64_t number : numbers) {
        for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * i);
    }
}

whittle_astc_target target_of(const Texture& texels) {
    return astc::target_of({0, 0, texels.profile, texels.target});
}

/// A target's numbers in the two files. The sRGB form of a format, if it has one, is the next in DXGI.
struct Numbers {
    VkFormat linear, srgb;
    std::uint32_t type_size, colour_model, dxgi;
};

constexpr Numbers kNumbers[] = {
    {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, 1, 1, 28},
    {VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_UNDEFINED, 2, 1, 10},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, VK_FORMAT_UNDEFINED, 4, 1, 67},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, VK_FORMAT_BC1_RGBA_SRGB_BLOCK, 1, 128, 71},
    {VK_FORMAT_BC3_UNORM_BLOCK, VK_FORMAT_BC3_SRGB_BLOCK, 1, 130, 77},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_UNDEFINED, 1, 133, 95},
    {VK_FORMAT_BC7_UNORM_BLOCK, VK_FORMAT_BC7_SRGB_BLOCK, 1, 134, 98},
};

std::string samples_of(whittle_astc_target target, bool srgb) {
    constexpr std::uint32_t kAlpha = 15, kLinear = 0x10, kExponent = 0x20, kFloat = 0x80, kSignedFloat = 0xC0;
    constexpr std::uint32_t kMinusOne = 0xBF800000, kOne = 0x3F800000;
    const std::uint32_t alpha = kAlpha | (srgb ? kLinear : 0);
    std::string bytes;
    const auto add = [&](std::uint32_t type, std::uint32_t bit, std::uint32_t bits, std::uint32_t low,
                         std::uint32_t high) {
        append(bytes, {type << 24 | (bits - 1) << 16 | bit, 0, low, high});
    };
    for (std::uint32_t c = 0; c < 4; ++c) {
        if (target == WHITTLE_ASTC_NATIVE) add(c < 3 ? c : alpha, c * 8, 8, 0, 255);
        if (target == WHITTLE_ASTC_FLOAT16)
            add((c < 3 ? c : alpha) | kSignedFloat, c * 16, 16, kMinusOne, kOne);
        if (target != WHITTLE_ASTC_RGB9E5 || c == 3) continue;
        add(c, c * 9, 9, 0, 8448);
        add(c | kExponent, 27, 5, 15, 31);
    }
    if (target == WHITTLE_ASTC_BC1) add(1, 0, 64, 0, ~0U);  // with alpha
    if (target == WHITTLE_ASTC_BC3) add(alpha, 0, 64, 0, ~0U);
    if (target == WHITTLE_ASTC_BC3) add(0, 64, 64, 0, ~0U);
    if (target == WHITTLE_ASTC_BC6H) add(kFloat, 0, 128, 0, kOne);
    if (target == WHITTLE_ASTC_BC7) add(0, 0, 128, 0, ~0U);
    return bytes;
}

/// A basic data format descriptor: BT.709 primaries, straight alpha.
std::string format_descriptor(whittle_astc_target target, bool srgb) {
    const std::string samples = samples_of(target, srgb);
    std::string bytes;
    append(bytes, {28 + samples.size(), 0, (24 + samples.size()) << 16 | 2,
                   (srgb ? 2U : 1U) << 16 | 0x100 | kNumbers[target].colour_model,
                   (astc::element_side(target) - 1) * 0x101, astc::element_size(target), 0});
    return bytes + samples;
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
    const whittle_astc_target target = target_of(texels);
    const bool srgb = texels.profile == WHITTLE_ASTC_SRGB;
    const Numbers& numbers = kNumbers[target];
    const Shape& shape = texels.shape;
    const std::string descriptor = format_descriptor(target, srgb);
    const std::string keys = metadata(texels);
    const std::uint64_t descriptor_at = 80 + 24 * texels.levels.size();
    const std::uint64_t keys_at = descriptor_at + descriptor.size();
    const std::uint64_t levels_at = kernels::round_up(keys_at + keys.size(), astc::element_size(target));
    std::uint64_t end = levels_at;
    for (const std::string& level : texels.levels) end += level.size();

    std::string bytes(kKtx2Magic);
    bytes.reserve(end);
    append(bytes,
           {static_cast<std::uint64_t>(srgb ? numbers.srgb : numbers.linear), numbers.type_size, shape.width,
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

std::string dds_file(const Texture& texels) {
    constexpr std::uint32_t kRequired = 0x1007, kHasPitch = 8, kHasLevels = 0x20000, kHasLinearSize = 0x80000,
                            kHasDepth = 0x800000;
    constexpr std::uint32_t kTexture = 0x1000, kComplex = 8, kMipmap = 0x400000, kCube = 0xFE00,
                            kVolume = 0x200000;
    const whittle_astc_target target = target_of(texels);
    const Shape& shape = texels.shape;
    const bool is_volume = shape.depth != 0, is_cube = shape.faces == 6, has_mips = texels.levels.size() > 1;
    const std::uint64_t pitch =
        std::uint64_t{astc::elements_in(shape.width, target)} * astc::element_size(target);
    const std::size_t images = std::size_t{std::max(shape.layers, 1U)} * shape.faces;

    std::string bytes = "DDS ";
    append(bytes, {124,
                   kRequired | kHasLevels | (astc::is_bc(target) ? kHasLinearSize : kHasPitch) |
                       (is_volume ? kHasDepth : 0),
                   shape.height, shape.width,
                   astc::is_bc(target) ? pitch * astc::elements_in(shape.height, target) : pitch, shape.depth,
                   texels.levels.size()});
    bytes.resize(76);
    append(bytes, {32, 4});
    bytes += "DX10";
    bytes.resize(108);
    append(bytes, {kTexture | (has_mips ? kMipmap : 0) | (has_mips || is_cube || is_volume ? kComplex : 0),
                   (is_cube ? kCube : 0) | (is_volume ? kVolume : 0), 0, 0, 0});
    append(bytes, {kNumbers[target].dxgi + (texels.profile == WHITTLE_ASTC_SRGB ? 1 : 0), is_volume ? 4U : 3U,
                   is_cube ? 4U : 0U, std::max(shape.layers, 1U), 0});
    // Each layer or face has all its levels together.
    for (std::size_t i = 0; i < images; ++i) {
        for (const std::string& level : texels.levels)
            bytes.append(level, level.size() / images * i, level.size() / images);
    }
    return bytes;
}

}  // namespace whittle::media
