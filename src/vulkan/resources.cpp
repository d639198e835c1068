#include "vulkan/resources.hpp"

#include "exec/sampling.hpp"
#include "support/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace whittle::vulkan {
namespace {

constexpr VkBufferUsageFlags kTransfers = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
/// A multiple of every texel's size.
constexpr VkDeviceSize kHostAlignment = 768;

VkImageAspectFlags aspects(const Format& format) {
    if (!format.has_depth && !format.has_stencil) return VK_IMAGE_ASPECT_COLOR_BIT;
    return (format.has_depth ? VkFlags{VK_IMAGE_ASPECT_DEPTH_BIT} : 0) |
           (format.has_stencil ? VkFlags{VK_IMAGE_ASPECT_STENCIL_BIT} : 0);
}

/// Depth, if there is stencil too.
VkImageAspectFlags first_aspect(const Format& format) {
    return format.has_depth ? VkFlags{VK_IMAGE_ASPECT_DEPTH_BIT} : aspects(format);
}

VkImageSubresourceRange whole_image(const Resource& resource) {
    return {aspects(*resource.format), 0, resource.levels, 0, VK_REMAINING_ARRAY_LAYERS};
}

std::vector<VkBufferImageCopy> copies(const Resources::Slot& slot) {
    const Format& format = *slot.resource.format;
    const Image image = slot.resource.image();
    std::vector<VkBufferImageCopy> all;
    for (std::uint32_t level = 0; level < image.levels; ++level) {
        const Extent extent = image.extent_of(level);
        VkBufferImageCopy copy{};
        copy.bufferOffset = slot.host_offset + image.offset_of(level);
        copy.imageSubresource = {first_aspect(format), level, 0, image.layers};
        copy.imageExtent = {extent[0], extent[1], extent[2]};
        all.push_back(copy);
        if (!format.has_depth || !format.has_stencil) continue;
        copy.bufferOffset =
            slot.host_offset + image.offset_of(image.levels) + image.offset_of(level) / image.texel_size();
        copy.imageSubresource.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
        if (copy.bufferOffset % 4 != 0)
            throw Unsupported("cannot copy the stencil values of an image of this size");
        all.push_back(copy);
    }
    return all;
}

void prepare_to_overwrite(VkCommandBuffer commands, VkImage image, const Resource& resource) {
    auto barrier = structure<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
    barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    barrier.dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
    barrier.newLayout = VK_IMAGE_LAYOUT_GENERAL;
    barrier.srcQueueFamilyIndex = barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    barrier.image = image;
    barrier.subresourceRange = whole_image(resource);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                         nullptr, 0, nullptr, 1, &barrier);
}

}  // namespace

const KindInfo& info(Descriptor kind) {
    static constexpr KindInfo kKinds[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, 0},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, 0},
        {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT,
         VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT},
        {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
         VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT},
        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
        {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_IMAGE_USAGE_SAMPLED_BIT,
         VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
        {VK_DESCRIPTOR_TYPE_SAMPLER, 0, 0},
        {{}, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
        {{}, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
        {{}, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT},
        {{}, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, 0},
    };
    return kKinds[static_cast<std::size_t>(kind)];
}

Resources::Resources(Context& context, std::span<const Resource> resources)
    : context_(context), objects_(context) {
    std::vector<VkFlags> usage(resources.size());
    std::vector<bool> has_cubes(resources.size());
    for (std::uint32_t i = 0; i < resources.size(); ++i) {
        usage.at(resources[i].owner.value_or(i)) |= info(resources[i].kind).usage;
        if (resources[i].dim == spirv::Dim::Cube) has_cubes[resources[i].owner.value_or(i)] = true;
    }
    VkDeviceSize host_size = 0;
    for (std::uint32_t i = 0; i < resources.size(); ++i) {
        const Resource& resource = resources[i];
        Slot& slot = slots_.emplace_back(Slot{resource, host_size});
        host_size += (resource.size + kHostAlignment - 1) / kHostAlignment * kHostAlignment;
        if (resource.is_buffer() && !resource.owner) make_buffer(slot, usage[i]);
        if (resource.is_image() && !resource.owner) make_image(slot, usage[i], has_cubes[i]);
        if (resource.kind == Descriptor::CombinedImageSampler || resource.kind == Descriptor::Sampler)
            make_sampler(slot);
    }
    for (std::uint32_t i = 0; i < resources.size(); ++i) {
        const Slot& owner = slots_.at(resources[i].owner.value_or(i));
        if (resources[i].is_buffer()) make_buffer_view(slots_[i], owner);
        if (resources[i].is_image()) make_image_view(slots_[i], owner);
    }
    make_host_buffer(std::max<VkDeviceSize>(host_size, 4));
}

VkFormat Resources::format(const Resource& resource) const {
    const auto format = static_cast<VkFormat>(resource.format->vk_format);
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(context_.physical, format, &properties);
    if (((resource.is_image() ? properties.optimalTilingFeatures : properties.bufferFeatures) &
         info(resource.kind).format_feature) == 0) {
        throw Unsupported(fmt::format("cannot run on {}: it lacks the format {} for this use", context_.name,
                                      resource.format->name));
    }
    return format;
}

void Resources::make_host_buffer(VkDeviceSize size) {
    auto buffer = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer.size = size;
    buffer.usage = kTransfers;
    host_buffer_ = objects_.create(vkCreateBuffer, vkDestroyBuffer, buffer, "creating a buffer");
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context_.device, host_buffer_, &needs);
    VkDeviceMemory memory =
        objects_.allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                          VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    expect(vkBindBufferMemory(context_.device, host_buffer_, memory, 0), "binding memory");
    void* mapped = nullptr;
    expect(vkMapMemory(context_.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "mapping memory");
    host_ = static_cast<std::uint8_t*>(mapped);
}

void Resources::make_buffer(Slot& slot, VkFlags usage) {
    auto buffer = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer.size = slot.resource.size;
    buffer.usage = kTransfers | usage;
    slot.buffer.buffer = objects_.create(vkCreateBuffer, vkDestroyBuffer, buffer, "creating a buffer");
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context_.device, slot.buffer.buffer, &needs);
    VkDeviceMemory memory = objects_.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    expect(vkBindBufferMemory(context_.device, slot.buffer.buffer, memory, 0), "binding memory");
}

void Resources::make_buffer_view(Slot& slot, const Slot& owner) {
    const Resource& resource = slot.resource;
    const VkPhysicalDeviceLimits& limits = context_.limits();
    slot.buffer = {owner.buffer.buffer, resource.offset, resource.range};
    if (resource.kind <= Descriptor::UniformBuffer) {
        const VkDeviceSize unit = resource.kind == Descriptor::UniformBuffer
                                      ? limits.minUniformBufferOffsetAlignment
                                      : limits.minStorageBufferOffsetAlignment;
        if (resource.offset % unit != 0)
            throw Unsupported(fmt::format("cannot run on {}: a buffer's offset must be a multiple of {}",
                                          context_.name, unit));
        return;
    }
    if (resource.kind == Descriptor::IndexBuffer) return;
    auto view = structure<VkBufferViewCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO);
    view.format = format(resource);
    if (resource.kind == Descriptor::VertexBuffer) return;
    context_.require(resource.image().extent[0], limits.maxTexelBufferElements, "maxTexelBufferElements");
    view.buffer = slot.buffer.buffer;
    view.offset = resource.offset;
    view.range = resource.range;
    slot.texels = objects_.create(vkCreateBufferView, vkDestroyBufferView, view, "creating a buffer view");
}

void Resources::make_image(Slot& slot, VkFlags usage, bool has_cubes) {
    const Resource& resource = slot.resource;
    if (resource.dim > spirv::Dim::Cube)
        throw Unsupported("cannot make an image of Dim " + std::to_string(static_cast<int>(resource.dim)));
    const Image shape = resource.image();
    auto image = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    image.flags = has_cubes ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0;
    image.imageType =
        resource.dim == spirv::Dim::Cube ? VK_IMAGE_TYPE_2D : static_cast<VkImageType>(resource.dim);
    image.format = format(resource);
    image.extent = {shape.extent[0], shape.extent[1], shape.extent[2]};
    image.mipLevels = shape.levels;
    image.arrayLayers = shape.layers;
    image.samples = static_cast<VkSampleCountFlagBits>(shape.samples);
    image.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | usage;
    VkImageFormatProperties most{};
    if (vkGetPhysicalDeviceImageFormatProperties(context_.physical, image.format, image.imageType,
                                                 image.tiling, image.usage, image.flags,
                                                 &most) != VK_SUCCESS ||
        (most.sampleCounts & shape.samples) == 0 || shape.layers > most.maxArrayLayers ||
        shape.extent[0] > most.maxExtent.width || shape.extent[1] > most.maxExtent.height ||
        shape.extent[2] > most.maxExtent.depth) {
        throw Unsupported(fmt::format(
            "cannot run on {}: it has no {} image of {}x{}x{} texels with {} samples for this use",
            context_.name, resource.format->name, resource.extent[0], resource.extent[1], resource.extent[2],
            shape.samples));
    }
    slot.image = objects_.create(vkCreateImage, vkDestroyImage, image, "creating an image");
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(context_.device, slot.image, &needs);
    VkDeviceMemory memory = objects_.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    expect(vkBindImageMemory(context_.device, slot.image, memory, 0), "binding memory");
}

void Resources::make_image_view(Slot& slot, const Slot& owner) {
    // By spirv::Dim: 1D, 2D, 3D, cube.
    static constexpr VkImageViewType kViews[][2] = {{VK_IMAGE_VIEW_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D_ARRAY},
                                                    {VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY},
                                                    {VK_IMAGE_VIEW_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D},
                                                    {VK_IMAGE_VIEW_TYPE_CUBE, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY}};
    const Resource& resource = slot.resource;
    auto view = structure<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
    view.image = owner.image;
    view.viewType = kViews[static_cast<std::size_t>(resource.dim)][resource.arrayed ? 1 : 0];
    view.format = format(resource);
    view.subresourceRange = {
        resource.kind == Descriptor::DepthTarget ? aspects(*resource.format) : first_aspect(*resource.format),
        resource.base_level, resource.is_writable() ? 1 : VK_REMAINING_MIP_LEVELS, 0,
        resource.arrayed                   ? VK_REMAINING_ARRAY_LAYERS
        : resource.dim == spirv::Dim::Cube ? 6
                                           : 1};
    slot.view.imageView =
        objects_.create(vkCreateImageView, vkDestroyImageView, view, "creating an image view");
    slot.view.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
}

void Resources::make_sampler(Slot& slot) {
    const Sampler& wanted = slot.resource.sampler;
    const auto is_clamped = [](Wrap wrap) { return wrap == Wrap::Clamp || wrap == Wrap::Border; };
    if (wanted.is_unnormalized &&
        (!is_clamped(wanted.wrap[0]) || !is_clamped(wanted.wrap[1]) || wanted.compares ||
         wanted.blends_levels || wanted.magnifies_linearly != wanted.minifies_linearly))
        throw Unsupported(
            "with unnormalized coordinates, Vulkan needs one filter, clamping and no comparison");
    if (std::ranges::count(wanted.wrap, Wrap::MirrorOnce) != 0) context_.require("samplerMirrorClampToEdge");
    auto sampler = structure<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
    sampler.magFilter = wanted.magnifies_linearly ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    sampler.minFilter = wanted.minifies_linearly ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    sampler.mipmapMode =
        wanted.blends_levels ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST;
    sampler.addressModeU = static_cast<VkSamplerAddressMode>(wanted.wrap[0]);
    sampler.addressModeV = static_cast<VkSamplerAddressMode>(wanted.wrap[1]);
    sampler.addressModeW = static_cast<VkSamplerAddressMode>(wanted.wrap[2]);
    sampler.compareEnable = wanted.compares;
    sampler.compareOp = static_cast<VkCompareOp>(wanted.compare);
    sampler.minLod = wanted.min_level;
    sampler.maxLod = wanted.max_level;
    sampler.borderColor = static_cast<VkBorderColor>((wanted.border[0] != 0   ? 4
                                                      : wanted.border[3] != 0 ? 2
                                                                              : 0) +
                                                     (wanted.has_integer_border ? 1 : 0));
    sampler.unnormalizedCoordinates = wanted.is_unnormalized;
    slot.view.sampler = objects_.create(vkCreateSampler, vkDestroySampler, sampler, "creating a sampler");
}

void Resources::write_host(const Data& data) {
    const auto fits = [](const Bytes& bytes, const Slot& slot) {
        return bytes.empty() || bytes.size() == slot.resource.size;
    };
    if (!std::ranges::equal(data.resources, slots_, fits))
        throw std::invalid_argument("the data does not match the layout");
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        slots_[i].is_given = !data.resources[i].empty();
        std::ranges::copy(data.resources[i], host_ + slots_[i].host_offset);
    }
}

std::vector<Bytes> Resources::read_host(std::vector<Bytes> contents) const {
    contents.resize(slots_.size());
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        const Slot& slot = slots_[i];
        contents[i].clear();
        if (!slot.is_given || slot.resource.samples > 1) continue;
        contents[i].assign(host_ + slot.host_offset, host_ + slot.host_offset + slot.resource.size);
        if (slot.image == VK_NULL_HANDLE || slot.resource.format->fields[0].width != 24) continue;
        // The byte above a 24-bit depth comes back undefined.
        const std::size_t end = slot.resource.image().offset_of(slot.resource.levels);
        for (std::size_t at = 3; at < end; at += 4) contents[i][at] = 0;
    }
    return contents;
}

void Resources::fill_with_first_texel(VkCommandBuffer commands, const Slot& slot) const {
    const Format& format = *slot.resource.format;
    const std::span bytes(host_ + slot.host_offset, slot.resource.size);
    const Image image = slot.resource.image();
    const std::span texels = bytes.first(image.offset_of(1));
    if (!std::equal(texels.begin() + image.texel_size(), texels.end(), texels.begin()))
        throw Unsupported("a device can fill a multisampled image only with one value");
    const exec::Texel texel = exec::read_texel({{bytes, {}}, image, {}}, 0);
    const VkImageSubresourceRange range = whole_image(slot.resource);
    if (format.has_depth || format.has_stencil) {
        const VkClearDepthStencilValue value{format.has_depth ? static_cast<float>(texel[0]) : 0,
                                             bytes.back()};
        return vkCmdClearDepthStencilImage(commands, slot.image, VK_IMAGE_LAYOUT_GENERAL, &value, 1, &range);
    }
    VkClearColorValue value;
    for (std::size_t i = 0; i < 4; ++i) {
        if (format.channel == Channel::Uint || format.channel == Channel::Sint) {
            value.uint32[i] = static_cast<std::uint32_t>(static_cast<std::int64_t>(texel[i]));
        } else {
            value.float32[i] = static_cast<float>(texel[i]);
        }
    }
    vkCmdClearColorImage(commands, slot.image, VK_IMAGE_LAYOUT_GENERAL, &value, 1, &range);
}

void Resources::upload(VkCommandBuffer commands, std::uint32_t resource) const {
    const Slot& slot = slots_.at(resource);
    if (!slot.is_given) return;
    if (slot.image == VK_NULL_HANDLE) {
        const VkBufferCopy copy{slot.host_offset, 0, slot.resource.size};
        return vkCmdCopyBuffer(commands, host_buffer_, slot.buffer.buffer, 1, &copy);
    }
    prepare_to_overwrite(commands, slot.image, slot.resource);
    if (slot.resource.samples > 1) return fill_with_first_texel(commands, slot);
    for (const VkBufferImageCopy& copy : copies(slot))
        vkCmdCopyBufferToImage(commands, host_buffer_, slot.image, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
}

void Resources::download(VkCommandBuffer commands, std::uint32_t resource) const {
    const Slot& slot = slots_.at(resource);
    if (!slot.is_given || slot.resource.samples > 1) return;
    if (slot.image == VK_NULL_HANDLE) {
        const VkBufferCopy copy{0, slot.host_offset, slot.resource.size};
        return vkCmdCopyBuffer(commands, slot.buffer.buffer, host_buffer_, 1, &copy);
    }
    for (const VkBufferImageCopy& copy : copies(slot))
        vkCmdCopyImageToBuffer(commands, slot.image, VK_IMAGE_LAYOUT_GENERAL, host_buffer_, 1, &copy);
}

void Resources::copy_image(VkCommandBuffer commands, const Slot& from, const Slot& to) {
    const Resource& resource = from.resource;
    const Extent extent = resource.image().extent;
    const VkImageSubresourceLayers level{aspects(*resource.format), 0, 0, resource.image().layers};
    const VkImageCopy copy{level, {}, level, {}, {extent[0], extent[1], 1}};
    full_barrier(commands);
    prepare_to_overwrite(commands, to.image, to.resource);
    vkCmdCopyImage(commands, from.image, VK_IMAGE_LAYOUT_GENERAL, to.image, VK_IMAGE_LAYOUT_GENERAL, 1,
                   &copy);
    full_barrier(commands);
}

void full_barrier(VkCommandBuffer commands) {
    auto memory = structure<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    memory.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    memory.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT;
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0,
                         nullptr, 0, nullptr);
}

}  // namespace whittle::vulkan
