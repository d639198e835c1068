#include "support/error.hpp"
#include "workload/workload.hpp"

#include <vulkan/vulkan_core.h>

#include <algorithm>

namespace whittle::workload {
namespace {

using spirv::ImageFormat;

struct Named {
    std::string_view name;
    VkFormat format;
};

// clang-format off
#define WHITTLE_FORMAT(name) Named{#name, VK_FORMAT_##name}
#define WHITTLE_WHOLE(bits, end) WHITTLE_FORMAT(bits##_UINT##end), WHITTLE_FORMAT(bits##_SINT##end)
#define WHITTLE_FIXED(bits, end) \
    WHITTLE_FORMAT(bits##_UNORM##end), WHITTLE_FORMAT(bits##_SNORM##end), WHITTLE_WHOLE(bits, end)
#define WHITTLE_8(bits) WHITTLE_FIXED(bits, ), WHITTLE_FORMAT(bits##_SRGB)
#define WHITTLE_16(bits) WHITTLE_FIXED(bits, ), WHITTLE_FORMAT(bits##_SFLOAT)
#define WHITTLE_WIDE(bits) WHITTLE_WHOLE(bits, ), WHITTLE_FORMAT(bits##_SFLOAT)
constexpr Named kNames[] = {
    WHITTLE_8(R8), WHITTLE_8(R8G8), WHITTLE_8(R8G8B8), WHITTLE_8(B8G8R8), WHITTLE_8(R8G8B8A8),
    WHITTLE_8(B8G8R8A8),
    WHITTLE_16(R16), WHITTLE_16(R16G16), WHITTLE_16(R16G16B16), WHITTLE_16(R16G16B16A16),
    WHITTLE_WIDE(R32), WHITTLE_WIDE(R32G32), WHITTLE_WIDE(R32G32B32), WHITTLE_WIDE(R32G32B32A32),
    WHITTLE_WIDE(R64), WHITTLE_WIDE(R64G64), WHITTLE_WIDE(R64G64B64), WHITTLE_WIDE(R64G64B64A64),
    WHITTLE_FIXED(A8B8G8R8, _PACK32), WHITTLE_FORMAT(A8B8G8R8_SRGB_PACK32),
    WHITTLE_FIXED(A2R10G10B10, _PACK32), WHITTLE_FIXED(A2B10G10R10, _PACK32),
    WHITTLE_FORMAT(R4G4_UNORM_PACK8), WHITTLE_FORMAT(R4G4B4A4_UNORM_PACK16),
    WHITTLE_FORMAT(B4G4R4A4_UNORM_PACK16), WHITTLE_FORMAT(R5G6B5_UNORM_PACK16),
    WHITTLE_FORMAT(B5G6R5_UNORM_PACK16), WHITTLE_FORMAT(R5G5B5A1_UNORM_PACK16),
    WHITTLE_FORMAT(B5G5R5A1_UNORM_PACK16), WHITTLE_FORMAT(A1R5G5B5_UNORM_PACK16),
    WHITTLE_FORMAT(D16_UNORM), WHITTLE_FORMAT(X8_D24_UNORM_PACK32), WHITTLE_FORMAT(D32_SFLOAT),
    WHITTLE_FORMAT(S8_UINT), WHITTLE_FORMAT(D16_UNORM_S8_UINT), WHITTLE_FORMAT(D24_UNORM_S8_UINT),
    WHITTLE_FORMAT(D32_SFLOAT_S8_UINT),
};
// clang-format on

constexpr std::pair<ImageFormat, std::string_view> kImageFormats[] = {
    {ImageFormat::Rgba32f, "R32G32B32A32_SFLOAT"},
    {ImageFormat::Rgba32i, "R32G32B32A32_SINT"},
    {ImageFormat::Rgba32ui, "R32G32B32A32_UINT"},
    {ImageFormat::Rgba16f, "R16G16B16A16_SFLOAT"},
    {ImageFormat::Rgba16, "R16G16B16A16_UNORM"},
    {ImageFormat::Rgba16Snorm, "R16G16B16A16_SNORM"},
    {ImageFormat::Rgba16i, "R16G16B16A16_SINT"},
    {ImageFormat::Rgba16ui, "R16G16B16A16_UINT"},
    {ImageFormat::Rgba8, "R8G8B8A8_UNORM"},
    {ImageFormat::Rgba8Snorm, "R8G8B8A8_SNORM"},
    {ImageFormat::Rgba8i, "R8G8B8A8_SINT"},
    {ImageFormat::Rgba8ui, "R8G8B8A8_UINT"},
    {ImageFormat::Rg32f, "R32G32_SFLOAT"},
    {ImageFormat::Rg32i, "R32G32_SINT"},
    {ImageFormat::Rg32ui, "R32G32_UINT"},
    {ImageFormat::Rg16f, "R16G16_SFLOAT"},
    {ImageFormat::Rg16, "R16G16_UNORM"},
    {ImageFormat::Rg16Snorm, "R16G16_SNORM"},
    {ImageFormat::Rg16i, "R16G16_SINT"},
    {ImageFormat::Rg16ui, "R16G16_UINT"},
    {ImageFormat::Rg8, "R8G8_UNORM"},
    {ImageFormat::Rg8Snorm, "R8G8_SNORM"},
    {ImageFormat::Rg8i, "R8G8_SINT"},
    {ImageFormat::Rg8ui, "R8G8_UINT"},
    {ImageFormat::R32f, "R32_SFLOAT"},
    {ImageFormat::R32i, "R32_SINT"},
    {ImageFormat::R32ui, "R32_UINT"},
    {ImageFormat::R16f, "R16_SFLOAT"},
    {ImageFormat::R16, "R16_UNORM"},
    {ImageFormat::R16Snorm, "R16_SNORM"},
    {ImageFormat::R16i, "R16_SINT"},
    {ImageFormat::R16ui, "R16_UINT"},
    {ImageFormat::R8, "R8_UNORM"},
    {ImageFormat::R8Snorm, "R8_SNORM"},
    {ImageFormat::R8i, "R8_SINT"},
    {ImageFormat::R8ui, "R8_UINT"},
};

/// A name lists channels from the first byte on, or in a packed format from the highest bit down.
Format describe(const Named& named) {
    const auto has = [&](const char* part) { return named.name.find(part) != std::string_view::npos; };
    Format format;
    format.name = named.name;
    format.vk_format = named.format;
    format.is_srgb = has("SRGB");
    format.channel = has("SFLOAT")                    ? Channel::Float
                     : has("UNORM") || format.is_srgb ? Channel::Unorm
                     : has("SNORM")                   ? Channel::Snorm
                     : has("SINT")                    ? Channel::Sint
                                                      : Channel::Uint;
    format.has_depth = has("D16") || has("D24") || has("D32");
    format.has_stencil = has("S8");
    if (format.has_depth || format.has_stencil) {
        format.channels = 1;
        format.channel_size = has("D16") ? 2 : format.has_depth ? 4 : 1;
        if (has("D24")) format.fields[0] = {0, 24};
        return format;
    }
    std::array<BitField, 4> fields{};
    std::uint8_t bits = 0;
    format.channels = 0;
    for (const char* at = named.name.data(); *at != '_'; ++format.channels) {
        char* end = nullptr;
        const auto width = static_cast<std::uint8_t>(std::strtoul(at + 1, &end, 10));
        fields[std::string_view("RGBA").find(*at)] = {bits, width};
        bits = static_cast<std::uint8_t>(bits + width);
        at = end;
    }
    format.channel_size = fields[0].width / 8;
    if (has("PACK")) {
        for (BitField& field : fields)
            field.shift = static_cast<std::uint8_t>(bits - field.shift - field.width);
        format.channels = 1;
        format.channel_size = bits / 8;
    }
    if (has("PACK") || named.name[0] != 'R') format.fields = fields;
    return format;
}

}  // namespace

std::optional<Descriptor> descriptor_kind(spirv::reflection::DescriptorType type) {
    using enum spirv::reflection::DescriptorType;
    switch (type) {
    case StorageBuffer: return Descriptor::StorageBuffer;
    case UniformBuffer: return Descriptor::UniformBuffer;
    case StorageTexelBuffer: return Descriptor::StorageTexelBuffer;
    case UniformTexelBuffer: return Descriptor::UniformTexelBuffer;
    case StorageImage: return Descriptor::StorageImage;
    case SampledImage: return Descriptor::SampledImage;
    case CombinedImageSampler: return Descriptor::CombinedImageSampler;
    case Sampler: return Descriptor::Sampler;
    default: return std::nullopt;
    }
}

const Format* find_format(std::string_view name) {
    static const std::vector<Format> formats = [] {
        std::vector<Format> all;
        for (const Named& named : kNames) all.push_back(describe(named));
        return all;
    }();
    const auto found = std::ranges::find(formats, name, &Format::name);
    return found != formats.end() ? &*found : nullptr;
}

const Format* find_format(std::uint32_t vk_format) {
    for (const Named& named : kNames) {
        if (static_cast<std::uint32_t>(named.format) == vk_format) return find_format(named.name);
    }
    return nullptr;
}

const Format& format_info(ImageFormat format) {
    for (const auto& [known, name] : kImageFormats) {
        if (known == format) return *find_format(name);
    }
    throw Unsupported("cannot make texels of format " +
                      spirv::enumerant_name(spirv::Kind::ImageFormat, static_cast<std::uint32_t>(format)));
}

Image Resource::image() const {
    Image image = *format;
    const bool is_3d = dim == spirv::Dim::Dim3D;
    image.extent = is_image() ? Extent{extent[0], extent[1], is_3d ? extent[2] : 1}
                              : Extent{range / image.texel_size(), 1, 1};
    image.layers = is_image() && !is_3d ? extent[2] : 1;
    image.levels = levels;
    image.samples = samples;
    return image;
}

}  // namespace whittle::workload
