#include "vulkan/resources.hpp"

#include "support/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace whittle::vulkan {
namespace {

struct KindInfo {
    VkDescriptorType type;
    VkFlags usage;
    VkFormatFeatureFlags format_feature;
};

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
    };
    return kKinds[static_cast<std::size_t>(kind)];
}

constexpr VkBufferUsageFlags kTransfers = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

bool is_3d(const Resource& resource) { return resource.dim == spirv::Dim{2}; }

VkBufferImageCopy whole_image(const Resource& resource, VkDeviceSize host_offset) {
    VkBufferImageCopy copy{};
    copy.bufferOffset = host_offset;
    copy.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, is_3d(resource) ? 1 : resource.extent[2]};
    copy.imageExtent = {resource.extent[0], resource.extent[1], is_3d(resource) ? resource.extent[2] : 1};
    return copy;
}

VkImageSubresourceRange all_layers() {
    return {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS};
}

}  // namespace

Resources::Resources(Context& context, const Layout& layout, VkPipelineBindPoint point)
    : context_(context),
      objects_(context),
      push_size_(layout.push_size),
      point_(point),
      stages_(point == VK_PIPELINE_BIND_POINT_COMPUTE ? VK_SHADER_STAGE_COMPUTE_BIT
                                                      : VK_SHADER_STAGE_ALL_GRAPHICS) {
    check_limits(layout);
    VkDeviceSize host_size = 0;
    for (const Resource& resource : layout.resources) {
        Slot& slot = slots_.emplace_back(Slot{resource, host_size});
        host_size += (VkDeviceSize{resource.size} + 255) / 256 * 256;
        if (resource.kind < Descriptor::StorageImage) make_buffer(slot);
        if (resource.is_image()) make_image(slot);
        if (resource.kind >= Descriptor::CombinedImageSampler) make_sampler(slot);
    }
    make_host_buffer(std::max<VkDeviceSize>(host_size, 4));
    make_descriptors(layout);
}

void Resources::check_limits(const Layout& layout) const {
    const VkPhysicalDeviceLimits& limits = context_.limits();
    const auto within = [&](std::uint64_t needed, std::uint64_t limit, const char* name) {
        if (needed > limit)
            throw Unsupported(fmt::format("cannot run on {}: {} is {}, and {} is needed", context_.name, name,
                                          limit, needed));
    };
    within(layout.push_size, limits.maxPushConstantsSize, "maxPushConstantsSize");
    std::map<Descriptor, std::uint64_t> used;
    using enum Descriptor;
    for (const Binding& binding : layout.bindings) {
        within(binding.set + std::uint64_t{1}, limits.maxBoundDescriptorSets, "maxBoundDescriptorSets");
        for (const std::uint32_t index : binding.resources) {
            const Resource& resource = layout.resources.at(index);
            ++used[resource.kind];
            if (resource.kind == UniformBuffer)
                within(resource.range, limits.maxUniformBufferRange, "maxUniformBufferRange");
            if (resource.kind == StorageBuffer)
                within(resource.range, limits.maxStorageBufferRange, "maxStorageBufferRange");
        }
    }
    within(used[StorageBuffer], limits.maxPerStageDescriptorStorageBuffers,
           "maxPerStageDescriptorStorageBuffers");
    within(used[UniformBuffer], limits.maxPerStageDescriptorUniformBuffers,
           "maxPerStageDescriptorUniformBuffers");
    within(used[StorageImage] + used[StorageTexelBuffer], limits.maxPerStageDescriptorStorageImages,
           "maxPerStageDescriptorStorageImages");
    within(used[SampledImage] + used[CombinedImageSampler] + used[UniformTexelBuffer],
           limits.maxPerStageDescriptorSampledImages, "maxPerStageDescriptorSampledImages");
    within(used[Sampler] + used[CombinedImageSampler], limits.maxPerStageDescriptorSamplers,
           "maxPerStageDescriptorSamplers");
}

VkFormat Resources::format(const Resource& resource) const {
    const auto format = static_cast<VkFormat>(format_info(resource.format).vk_format);
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(context_.physical, format, &properties);
    if (((resource.is_image() ? properties.optimalTilingFeatures : properties.bufferFeatures) &
         info(resource.kind).format_feature) == 0) {
        throw Unsupported(fmt::format(
            "cannot run on {}: it lacks the format {}", context_.name,
            spirv::enumerant_name(spirv::Kind::ImageFormat, static_cast<std::uint32_t>(resource.format))));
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

void Resources::make_buffer(Slot& slot) {
    const Resource& resource = slot.resource;
    auto buffer = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer.size = resource.size;
    buffer.usage = kTransfers | info(resource.kind).usage;
    slot.buffer = {objects_.create(vkCreateBuffer, vkDestroyBuffer, buffer, "creating a buffer"),
                   resource.offset, resource.range};
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context_.device, slot.buffer.buffer, &needs);
    VkDeviceMemory memory = objects_.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    expect(vkBindBufferMemory(context_.device, slot.buffer.buffer, memory, 0), "binding memory");
    if (resource.kind < Descriptor::StorageTexelBuffer) return;

    auto view = structure<VkBufferViewCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO);
    view.buffer = slot.buffer.buffer;
    view.format = format(resource);
    view.offset = resource.offset;
    view.range = resource.range;
    slot.texels = objects_.create(vkCreateBufferView, vkDestroyBufferView, view, "creating a buffer view");
}

void Resources::make_image(Slot& slot) {
    // By spirv::Dim: 1D, 2D, 3D, cube.
    static constexpr VkImageType kTypes[] = {VK_IMAGE_TYPE_1D, VK_IMAGE_TYPE_2D, VK_IMAGE_TYPE_3D,
                                             VK_IMAGE_TYPE_2D};
    static constexpr VkImageViewType kViews[][2] = {{VK_IMAGE_VIEW_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D_ARRAY},
                                                    {VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY},
                                                    {VK_IMAGE_VIEW_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D},
                                                    {VK_IMAGE_VIEW_TYPE_CUBE, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY}};
    const Resource& resource = slot.resource;
    const auto dim = static_cast<std::size_t>(resource.dim);
    if (dim >= std::size(kTypes)) throw Unsupported("cannot make an image of Dim " + std::to_string(dim));
    const VkBufferImageCopy whole = whole_image(resource, 0);
    auto image = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    image.flags = resource.dim == spirv::Dim::Cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0;
    image.imageType = kTypes[dim];
    image.format = format(resource);
    image.extent = whole.imageExtent;
    image.mipLevels = 1;
    image.arrayLayers = whole.imageSubresource.layerCount;
    image.samples = VK_SAMPLE_COUNT_1_BIT;
    image.usage =
        VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | info(resource.kind).usage;
    if (resource.is_target) image.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    slot.image = objects_.create(vkCreateImage, vkDestroyImage, image, "creating an image");
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(context_.device, slot.image, &needs);
    VkDeviceMemory memory = objects_.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    expect(vkBindImageMemory(context_.device, slot.image, memory, 0), "binding memory");

    auto view = structure<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
    view.image = slot.image;
    view.viewType = kViews[dim][resource.arrayed ? 1 : 0];
    view.format = image.format;
    view.subresourceRange = all_layers();
    slot.view.imageView =
        objects_.create(vkCreateImageView, vkDestroyImageView, view, "creating an image view");
    slot.view.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
}

/// Nearest and repeating: every format can be sampled so, and every coordinate finds data.
void Resources::make_sampler(Slot& slot) {
    const auto sampler = structure<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
    slot.view.sampler = objects_.create(vkCreateSampler, vkDestroySampler, sampler, "creating a sampler");
}

void Resources::make_descriptors(const Layout& layout) {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> bindings;
    std::vector<VkDescriptorPoolSize> pool_sizes;
    for (const Binding& binding : layout.bindings) {
        const VkDescriptorType type = info(slots_[binding.resources.at(0)].resource.kind).type;
        const auto count = static_cast<std::uint32_t>(binding.resources.size());
        if (binding.set >= bindings.size()) bindings.resize(binding.set + 1);
        bindings[binding.set].push_back({binding.binding, type, count, stages_, nullptr});
        pool_sizes.push_back({type, count});
    }
    std::vector<VkDescriptorSetLayout> set_layouts;
    for (const auto& of_set : bindings) {
        auto set =
            structure<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
        set.bindingCount = static_cast<std::uint32_t>(of_set.size());
        set.pBindings = of_set.data();
        set_layouts.push_back(objects_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, set,
                                              "creating a set layout"));
    }
    const auto set_count = static_cast<std::uint32_t>(set_layouts.size());
    const VkPushConstantRange push{stages_, 0, push_size_};
    auto pipeline = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    pipeline.setLayoutCount = set_count;
    pipeline.pSetLayouts = set_layouts.data();
    pipeline.pushConstantRangeCount = push_size_ > 0 ? 1 : 0;
    pipeline.pPushConstantRanges = &push;
    pipeline_layout_ = objects_.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, pipeline,
                                       "creating a pipeline layout");
    if (set_count == 0) return;

    auto pool = structure<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    pool.maxSets = set_count;
    pool.poolSizeCount = static_cast<std::uint32_t>(pool_sizes.size());
    pool.pPoolSizes = pool_sizes.data();
    auto sets = structure<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    sets.descriptorPool =
        objects_.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool, "creating a descriptor pool");
    sets.descriptorSetCount = set_count;
    sets.pSetLayouts = set_layouts.data();
    sets_.resize(set_count);
    expect(vkAllocateDescriptorSets(context_.device, &sets, sets_.data()), "allocating descriptor sets");

    for (const Binding& binding : layout.bindings) {
        auto write = structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
        write.dstSet = sets_[binding.set];
        write.dstBinding = binding.binding;
        write.descriptorCount = 1;
        for (const std::uint32_t index : binding.resources) {
            const Slot& slot = slots_[index];
            write.descriptorType = info(slot.resource.kind).type;
            write.pBufferInfo = &slot.buffer;
            write.pTexelBufferView = &slot.texels;
            write.pImageInfo = &slot.view;
            vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
            ++write.dstArrayElement;
        }
    }
}

void Resources::write_host(const Data& data) {
    const auto fits = [](const Bytes& bytes, const Slot& slot) { return bytes.size() == slot.resource.size; };
    if (data.push.size() != push_size_ || !std::ranges::equal(data.resources, slots_, fits)) {
        throw std::invalid_argument("the data does not match the layout");
    }
    for (std::size_t i = 0; i < slots_.size(); ++i)
        std::ranges::copy(data.resources[i], host_ + slots_[i].host_offset);
}

std::vector<Bytes> Resources::read_host() const {
    std::vector<Bytes> contents;
    contents.reserve(slots_.size());
    for (const Slot& slot : slots_)
        contents.emplace_back(host_ + slot.host_offset, host_ + slot.host_offset + slot.resource.size);
    return contents;
}

void Resources::upload(VkCommandBuffer commands, std::uint32_t resource) const {
    const Slot& slot = slots_.at(resource);
    if (slot.buffer.buffer != VK_NULL_HANDLE) {
        const VkBufferCopy copy{slot.host_offset, 0, slot.resource.size};
        vkCmdCopyBuffer(commands, host_buffer_, slot.buffer.buffer, 1, &copy);
    } else if (slot.image != VK_NULL_HANDLE) {
        auto barrier = structure<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
        barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
        barrier.dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
        barrier.newLayout = VK_IMAGE_LAYOUT_GENERAL;
        barrier.srcQueueFamilyIndex = barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
        barrier.image = slot.image;
        barrier.subresourceRange = all_layers();
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0,
                             0, nullptr, 0, nullptr, 1, &barrier);
        const VkBufferImageCopy copy = whole_image(slot.resource, slot.host_offset);
        vkCmdCopyBufferToImage(commands, host_buffer_, slot.image, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    }
}

void Resources::download(VkCommandBuffer commands, std::uint32_t resource) const {
    const Slot& slot = slots_.at(resource);
    if (slot.buffer.buffer != VK_NULL_HANDLE) {
        const VkBufferCopy copy{0, slot.host_offset, slot.resource.size};
        vkCmdCopyBuffer(commands, slot.buffer.buffer, host_buffer_, 1, &copy);
    } else if (slot.image != VK_NULL_HANDLE) {
        const VkBufferImageCopy copy = whole_image(slot.resource, slot.host_offset);
        vkCmdCopyImageToBuffer(commands, slot.image, VK_IMAGE_LAYOUT_GENERAL, host_buffer_, 1, &copy);
    }
}

void Resources::bind(VkCommandBuffer commands, const Data& data) const {
    if (!sets_.empty()) {
        vkCmdBindDescriptorSets(commands, point_, pipeline_layout_, 0,
                                static_cast<std::uint32_t>(sets_.size()), sets_.data(), 0, nullptr);
    }
    if (push_size_ > 0)
        vkCmdPushConstants(commands, pipeline_layout_, stages_, 0, push_size_, data.push.data());
}

}  // namespace whittle::vulkan
