#include "kernel_run/gpu.hpp"

#include <algorithm>

namespace whittle::kernels {

using vulkan::expect;
using vulkan::structure;

void require(const whittle_result& result) {
    if (result.status == WHITTLE_INVALID) throw Error(result.cause);
    if (result.status != WHITTLE_OK) throw Unsupported(result.cause);
}

VkImageView Image::view(VkFormat format, std::uint32_t level, VkImageViewType type) const {
    auto info = structure<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
    info.image = handle;
    info.viewType = type;
    info.format = format;
    info.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, level, 1, 0, size.depth};
    return objects->create(vkCreateImageView, vkDestroyImageView, info, "creating an image view");
}

VkBufferImageCopy Image::region(std::uint32_t level, VkDeviceSize offset) const {
    const VkExtent3D extent{std::max(size.width >> level, 1U), std::max(size.height >> level, 1U), 1};
    return {offset, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, size.depth}, {}, extent};
}

Gpu::Gpu(const std::string& choice)
    : context_(std::make_unique<vulkan::Context>(vulkan::choose_device(choice))), objects_(*context_) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, context_->family};
    const VkCommandBufferAllocateInfo info{
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
        objects_.create(vkCreateCommandPool, vkDestroyCommandPool, pool, "creating a command pool"),
        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    expect(vkAllocateCommandBuffers(context_->device, &info, &commands_), "allocating a command buffer");
}

whittle_device Gpu::handles() const {
    return {vkGetInstanceProcAddr, volkGetLoadedInstance(), context().physical,
            context().device,      VK_NULL_HANDLE,          nullptr};
}

bool Gpu::is_software() const {
    return context().features.properties().deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

VkCommandBuffer Gpu::commands() {
    const auto info = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    if (!recording_) expect(vkBeginCommandBuffer(commands_, &info), "recording commands");
    recording_ = true;
    return commands_;
}

void Gpu::barrier() {
    const VkMemoryBarrier all{
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0,
                         nullptr, 0, nullptr);
}

void Gpu::submit() {
    const auto in_driver = enter_driver();
    barrier();
    recording_ = false;
    expect(vkEndCommandBuffer(commands_), "recording commands");
    const VkSubmitInfo info{
        VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &commands_, 0, nullptr};
    expect(vkQueueSubmit(context_->queue, 1, &info, VK_NULL_HANDLE), "submitting commands");
    expect(vkQueueWaitIdle(context_->queue), "waiting for commands");
}

Buffer Gpu::buffer(VkDeviceSize size, VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred) {
    Buffer made{std::make_unique<vulkan::Objects>(context()), VK_NULL_HANDLE, size};
    auto info = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    made.handle = made.objects->create(vkCreateBuffer, vkDestroyBuffer, info, "creating a buffer");
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context().device, made.handle, &needs);
    VkDeviceMemory memory = made.objects->allocate(needs, required, preferred);
    expect(vkBindBufferMemory(context().device, made.handle, memory, 0), "binding memory");
    if ((required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
        expect(vkMapMemory(context().device, memory, 0, size, 0, reinterpret_cast<void**>(&made.bytes)),
               "mapping memory");
    }
    return made;
}

Buffer Gpu::device_buffer(VkDeviceSize size) { return buffer(size, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT); }

Buffer Gpu::host_buffer(VkDeviceSize size) {
    return buffer(size, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                  VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
}

Image Gpu::image(VkFormat format, VkExtent3D size, std::uint32_t levels, bool is_storage) {
    Image made{std::make_unique<vulkan::Objects>(context()), VK_NULL_HANDLE, size};
    auto info = structure<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    info.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    info.imageType = VK_IMAGE_TYPE_2D;
    info.format = format;
    info.extent = {size.width, size.height, 1};
    info.mipLevels = levels;
    info.arrayLayers = size.depth;
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.usage =
        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (is_storage) info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    made.handle = made.objects->create(vkCreateImage, vkDestroyImage, info, "creating an image");
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(context().device, made.handle, &needs);
    VkDeviceMemory memory = made.objects->allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    expect(vkBindImageMemory(context().device, made.handle, memory, 0), "binding memory");

    auto change = structure<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
    change.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    change.newLayout = VK_IMAGE_LAYOUT_GENERAL;
    change.srcQueueFamilyIndex = change.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    change.image = made.handle;
    change.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, levels, 0, size.depth};
    vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         0, nullptr, 0, nullptr, 1, &change);
    submit();
    return made;
}

std::vector<VkDescriptorSet> Gpu::sets(vulkan::Objects& owner, VkDescriptorSetLayout layout,
                                       std::uint32_t count) const {
    std::vector<VkDescriptorPoolSize> sizes;
    for (const VkDescriptorType type : {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                        VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                        VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER})
        sizes.push_back({type, 32 * count});
    auto pool = structure<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    pool.maxSets = count;
    pool.poolSizeCount = static_cast<std::uint32_t>(sizes.size());
    pool.pPoolSizes = sizes.data();
    const std::vector<VkDescriptorSetLayout> layouts(count, layout);
    const VkDescriptorSetAllocateInfo info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
        owner.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool, "creating a descriptor pool"),
        count, layouts.data()};
    std::vector<VkDescriptorSet> made(count);
    expect(vkAllocateDescriptorSets(context().device, &info, made.data()), "allocating descriptor sets");
    return made;
}

void Gpu::copy(const Buffer& from, const Buffer& to, VkDeviceSize size) {
    const VkBufferCopy region{0, 0, size};
    barrier();
    vkCmdCopyBuffer(commands(), from.handle, to.handle, 1, &region);
    submit();
}

const Buffer& Gpu::staging(VkDeviceSize size) {
    if (staging_.size < size) staging_ = host_buffer(size);
    return staging_;
}

Buffer Gpu::upload(std::string_view bytes) {
    Buffer made = device_buffer(bytes.size());
    std::ranges::copy(bytes, staging(bytes.size()).bytes);
    copy(staging_, made, bytes.size());
    return made;
}

void Gpu::download(const Buffer& buffer, std::span<char> bytes) {
    // If the staging buffer cannot be had, no command may be left that names the caller's objects.
    if (recording_ && staging_.size < bytes.size()) submit();
    copy(buffer, staging(bytes.size()), bytes.size());
    std::copy_n(staging_.bytes, bytes.size(), bytes.begin());
}

}  // namespace whittle::kernels
