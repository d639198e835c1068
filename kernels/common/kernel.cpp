#include "common/kernel.hpp"

#include <algorithm>
#include <array>

namespace whittle::kernels {
namespace {

template <typename T>
T zeroed(VkStructureType type) {
    T value{};
    value.sType = type;
    return value;
}

/// Calls a vkCreate function. A failure leaves `handle` as it was, which Vulkan does not promise.
template <typename Make, typename Info, typename Handle>
bool made(const whittle_device& on, Make make, const Info& info, Handle& handle) {
    Handle fresh = VK_NULL_HANDLE;
    if (make(on.device, &info, on.allocator, &fresh) != VK_SUCCESS) return false;
    handle = fresh;
    return true;
}

}  // namespace

Kernel::~Kernel() {
    if (buffer_ != VK_NULL_HANDLE) vk_.vkDestroyBuffer(on_.device, buffer_, on_.allocator);
    if (memory_ != VK_NULL_HANDLE) vk_.vkFreeMemory(on_.device, memory_, on_.allocator);
    if (pipeline_layout_ != VK_NULL_HANDLE)
        vk_.vkDestroyPipelineLayout(on_.device, pipeline_layout_, on_.allocator);
    if (set_layout_ != VK_NULL_HANDLE)
        vk_.vkDestroyDescriptorSetLayout(on_.device, set_layout_, on_.allocator);
}

whittle_result Kernel::load() {
    if (!on_.get_instance_proc_addr || !on_.instance || !on_.physical_device || !on_.device)
        return invalid("a member of the device is null");
#define WHITTLE_FROM_INSTANCE(name) \
    reinterpret_cast<PFN_##name>(on_.get_instance_proc_addr(on_.instance, #name))
    const auto get_function = WHITTLE_FROM_INSTANCE(vkGetDeviceProcAddr);
    const auto get_properties = WHITTLE_FROM_INSTANCE(vkGetPhysicalDeviceProperties);
    const auto get_memory = WHITTLE_FROM_INSTANCE(vkGetPhysicalDeviceMemoryProperties);
#undef WHITTLE_FROM_INSTANCE
    constexpr whittle_result kMissing{WHITTLE_FAILED, "the driver lacks a core Vulkan function"};
    if (!get_function || !get_properties || !get_memory) return kMissing;
#define WHITTLE_LOAD(name)                                                    \
    vk_.name = reinterpret_cast<PFN_##name>(get_function(on_.device, #name)); \
    if (!vk_.name) return kMissing;
    WHITTLE_DEVICE_FUNCTIONS(WHITTLE_LOAD)
#undef WHITTLE_LOAD

    VkPhysicalDeviceProperties properties;
    get_properties(on_.physical_device, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_1) return unsupported("the device is older than Vulkan 1.1");
    limits_ = properties.limits;
    get_memory(on_.physical_device, &memory_types_);
    return kDone;
}

whittle_result Kernel::open(const whittle_device& device, std::span<const VkDescriptorType> bindings,
                            std::uint32_t push_size) {
    on_ = device;
    bindings_ = bindings;
    push_size_ = push_size;
    if (const whittle_result result = load(); failed(result)) return result;

    std::array<VkDescriptorSetLayoutBinding, kMostBindings> entries{};
    for (std::uint32_t i = 0; i < bindings.size(); ++i)
        entries[i] = {i, bindings[i], 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    auto set = zeroed<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set.bindingCount = static_cast<std::uint32_t>(bindings.size());
    set.pBindings = entries.data();
    if (!made(on_, vk_.vkCreateDescriptorSetLayout, set, set_layout_)) return kOutOfMemory;

    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_size};
    auto layout = zeroed<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    layout.setLayoutCount = 1;
    layout.pSetLayouts = &set_layout_;
    layout.pushConstantRangeCount = push_size != 0 ? 1 : 0;
    layout.pPushConstantRanges = &push;
    return made(on_, vk_.vkCreatePipelineLayout, layout, pipeline_layout_) ? kDone : kOutOfMemory;
}

whittle_result Kernel::upload(VkCommandBuffer commands, std::span<const std::uint32_t> words) {
    auto buffer = zeroed<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer.size = words.size_bytes();
    buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    if (!made(on_, vk_.vkCreateBuffer, buffer, buffer_)) return kOutOfMemory;

    VkMemoryRequirements needs;
    vk_.vkGetBufferMemoryRequirements(on_.device, buffer_, &needs);
    auto memory = zeroed<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    memory.allocationSize = needs.size;
    // Vulkan gives every buffer a device-local type.
    for (std::uint32_t i = memory_types_.memoryTypeCount; i-- > 0;) {
        const bool local =
            (memory_types_.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
        if (local && (needs.memoryTypeBits >> i & 1) != 0) memory.memoryTypeIndex = i;
    }
    if (!made(on_, vk_.vkAllocateMemory, memory, memory_) ||
        vk_.vkBindBufferMemory(on_.device, buffer_, memory_, 0) != VK_SUCCESS)
        return kOutOfMemory;

    constexpr std::size_t kMostWords = 65536 / 4;  // of one update
    for (std::size_t done = 0; done < words.size(); done += kMostWords) {
        vk_.vkCmdUpdateBuffer(commands, buffer_, done * 4, std::min(kMostWords, words.size() - done) * 4,
                              &words[done]);
    }
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_SHADER_READ_BIT};
    vk_.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             0, 1, &barrier, 0, nullptr, 0, nullptr);
    return kDone;
}

whittle_result Kernel::compile(std::span<const std::uint32_t> spirv, std::span<const std::uint32_t> constants,
                               VkPipeline& pipeline) const {
    constexpr whittle_result kRefused{WHITTLE_FAILED, "the driver could not compile the shader"};
    auto code = zeroed<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = spirv.size_bytes();
    code.pCode = spirv.data();
    auto info = zeroed<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    if (!made(on_, vk_.vkCreateShaderModule, code, info.stage.module)) return kRefused;

    std::array<VkSpecializationMapEntry, 16> entries{};
    const auto count = static_cast<std::uint32_t>(std::min(constants.size(), entries.size()));
    for (std::uint32_t i = 0; i < count; ++i) entries[i] = {i, i * 4, 4};
    const VkSpecializationInfo values{count, entries.data(), constants.size_bytes(), constants.data()};
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.pName = "main";
    info.stage.pSpecializationInfo = &values;
    info.layout = pipeline_layout_;
    const VkResult result =
        vk_.vkCreateComputePipelines(on_.device, on_.pipeline_cache, 1, &info, on_.allocator, &pipeline);
    vk_.vkDestroyShaderModule(on_.device, info.stage.module, on_.allocator);
    return result == VK_SUCCESS ? kDone : kRefused;
}

void Kernel::destroy(VkPipeline pipeline) const {
    if (pipeline != VK_NULL_HANDLE) vk_.vkDestroyPipeline(on_.device, pipeline, on_.allocator);
}

whittle_result Kernel::range_of(VkBuffer buffer, const Surface& surface,
                                VkDescriptorBufferInfo& range) const {
    const std::uint64_t before =
        surface.offset % std::max<std::uint64_t>(limits_.minStorageBufferOffsetAlignment, 16);
    range = {buffer, surface.offset - before, before + surface.size};
    return range.range <= limits_.maxStorageBufferRange
               ? kDone
               : unsupported("the rows span more than the device's maxStorageBufferRange");
}

whittle_result Kernel::check_groups(const VkExtent3D& groups) const {
    const std::uint32_t* most = limits_.maxComputeWorkGroupCount;
    return groups.width <= most[0] && groups.height <= most[1] && groups.depth <= most[2]
               ? kDone
               : unsupported("the job needs more workgroups than the device's maxComputeWorkGroupCount");
}

void Kernel::bind(VkCommandBuffer commands, VkPipeline pipeline) const {
    vk_.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

void Kernel::dispatch(VkCommandBuffer commands, VkDescriptorSet set, std::span<const Descriptor> descriptors,
                      const void* push, const VkExtent3D& groups) const {
    std::array<VkWriteDescriptorSet, kMostBindings> writes;
    std::array<VkDescriptorImageInfo, kMostBindings> images;
    const auto count = static_cast<std::uint32_t>(descriptors.size());
    for (std::uint32_t i = 0; i < count; ++i) {
        const Descriptor& descriptor = descriptors[i];
        images[i] = {VK_NULL_HANDLE, descriptor.view, VK_IMAGE_LAYOUT_GENERAL};
        writes[i] = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                     nullptr,
                     set,
                     i,
                     0,
                     1,
                     bindings_[i],
                     &images[i],
                     &descriptor.buffer,
                     nullptr};
    }
    vk_.vkUpdateDescriptorSets(on_.device, count, writes.data(), 0, nullptr);
    vk_.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_layout_, 0, 1, &set, 0,
                                nullptr);
    if (push_size_ != 0)
        vk_.vkCmdPushConstants(commands, pipeline_layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, push_size_, push);
    vk_.vkCmdDispatch(commands, groups.width, groups.height, groups.depth);
}

}  // namespace whittle::kernels
