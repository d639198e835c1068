#include "support/error.hpp"
#include "vulkan/job.hpp"

#include <volk.h>

#include <algorithm>

namespace whittle::vulkan {
namespace {

using spirv::ImageFormat;

constexpr FormatInfo kFormats[] = {
    {ImageFormat::Rgba32f, 4, 4, Channel::Float, VK_FORMAT_R32G32B32A32_SFLOAT},
    {ImageFormat::Rgba32i, 4, 4, Channel::Sint, VK_FORMAT_R32G32B32A32_SINT},
    {ImageFormat::Rgba32ui, 4, 4, Channel::Uint, VK_FORMAT_R32G32B32A32_UINT},
    {ImageFormat::Rgba16f, 4, 2, Channel::Float, VK_FORMAT_R16G16B16A16_SFLOAT},
    {ImageFormat::Rgba16, 4, 2, Channel::Unorm, VK_FORMAT_R16G16B16A16_UNORM},
    {ImageFormat::Rgba16Snorm, 4, 2, Channel::Snorm, VK_FORMAT_R16G16B16A16_SNORM},
    {ImageFormat::Rgba16i, 4, 2, Channel::Sint, VK_FORMAT_R16G16B16A16_SINT},
    {ImageFormat::Rgba16ui, 4, 2, Channel::Uint, VK_FORMAT_R16G16B16A16_UINT},
    {ImageFormat::Rgba8, 4, 1, Channel::Unorm, VK_FORMAT_R8G8B8A8_UNORM},
    {ImageFormat::Rgba8Snorm, 4, 1, Channel::Snorm, VK_FORMAT_R8G8B8A8_SNORM},
    {ImageFormat::Rgba8i, 4, 1, Channel::Sint, VK_FORMAT_R8G8B8A8_SINT},
    {ImageFormat::Rgba8ui, 4, 1, Channel::Uint, VK_FORMAT_R8G8B8A8_UINT},
    {ImageFormat::Rg32f, 2, 4, Channel::Float, VK_FORMAT_R32G32_SFLOAT},
    {ImageFormat::Rg32i, 2, 4, Channel::Sint, VK_FORMAT_R32G32_SINT},
    {ImageFormat::Rg32ui, 2, 4, Channel::Uint, VK_FORMAT_R32G32_UINT},
    {ImageFormat::Rg16f, 2, 2, Channel::Float, VK_FORMAT_R16G16_SFLOAT},
    {ImageFormat::Rg16, 2, 2, Channel::Unorm, VK_FORMAT_R16G16_UNORM},
    {ImageFormat::Rg16Snorm, 2, 2, Channel::Snorm, VK_FORMAT_R16G16_SNORM},
    {ImageFormat::Rg16i, 2, 2, Channel::Sint, VK_FORMAT_R16G16_SINT},
    {ImageFormat::Rg16ui, 2, 2, Channel::Uint, VK_FORMAT_R16G16_UINT},
    {ImageFormat::Rg8, 2, 1, Channel::Unorm, VK_FORMAT_R8G8_UNORM},
    {ImageFormat::Rg8Snorm, 2, 1, Channel::Snorm, VK_FORMAT_R8G8_SNORM},
    {ImageFormat::Rg8i, 2, 1, Channel::Sint, VK_FORMAT_R8G8_SINT},
    {ImageFormat::Rg8ui, 2, 1, Channel::Uint, VK_FORMAT_R8G8_UINT},
    {ImageFormat::R32f, 1, 4, Channel::Float, VK_FORMAT_R32_SFLOAT},
    {ImageFormat::R32i, 1, 4, Channel::Sint, VK_FORMAT_R32_SINT},
    {ImageFormat::R32ui, 1, 4, Channel::Uint, VK_FORMAT_R32_UINT},
    {ImageFormat::R16f, 1, 2, Channel::Float, VK_FORMAT_R16_SFLOAT},
    {ImageFormat::R16, 1, 2, Channel::Unorm, VK_FORMAT_R16_UNORM},
    {ImageFormat::R16Snorm, 1, 2, Channel::Snorm, VK_FORMAT_R16_SNORM},
    {ImageFormat::R16i, 1, 2, Channel::Sint, VK_FORMAT_R16_SINT},
    {ImageFormat::R16ui, 1, 2, Channel::Uint, VK_FORMAT_R16_UINT},
    {ImageFormat::R8, 1, 1, Channel::Unorm, VK_FORMAT_R8_UNORM},
    {ImageFormat::R8Snorm, 1, 1, Channel::Snorm, VK_FORMAT_R8_SNORM},
    {ImageFormat::R8i, 1, 1, Channel::Sint, VK_FORMAT_R8_SINT},
    {ImageFormat::R8ui, 1, 1, Channel::Uint, VK_FORMAT_R8_UINT},
};

}  // namespace

const FormatInfo& format_info(ImageFormat format) {
    const FormatInfo* found = std::ranges::find(kFormats, format, &FormatInfo::format);
    if (found == std::end(kFormats)) {
        throw Unsupported(
            "cannot make texels of format " +
            spirv::enumerant_name(spirv::Kind::ImageFormat, static_cast<std::uint32_t>(format)));
    }
    return *found;
}

}  // namespace whittle::vulkan
