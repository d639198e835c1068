// The Vulkan objects that a kernel keeps on its caller's device.
#pragma once

#include "common/result.hpp"
#include "common/surface.hpp"

#include <algorithm>
#include <span>

namespace whittle::kernels {

#define WHITTLE_DEVICE_FUNCTIONS(X)  \
    X(vkAllocateMemory)              \
    X(vkBindBufferMemory)            \
    X(vkCmdBindDescriptorSets)       \
    X(vkCmdBindPipeline)             \
    X(vkCmdDispatch)                 \
    X(vkCmdPipelineBarrier)          \
    X(vkCmdPushConstants)            \
    X(vkCmdUpdateBuffer)             \
    X(vkCreateBuffer)                \
    X(vkCreateComputePipelines)      \
    X(vkCreateDescriptorSetLayout)   \
    X(vkCreatePipelineLayout)        \
    X(vkCreateShaderModule)          \
    X(vkDestroyBuffer)               \
    X(vkDestroyDescriptorSetLayout)  \
    X(vkDestroyPipeline)             \
    X(vkDestroyPipelineLayout)       \
    X(vkDestroyShaderModule)         \
    X(vkFreeMemory)                  \
    X(vkGetBufferMemoryRequirements) \
    X(vkUpdateDescriptorSets)

/// What one binding of a set holds: a buffer or a storage image.
struct Descriptor {
    VkDescriptorBufferInfo buffer{};
    VkImageView view = VK_NULL_HANDLE;
};

/// One set layout, its pipeline layout, and a buffer of the kernel's own.
class Kernel {
public:
    static constexpr std::size_t kMostBindings = 32;

    Kernel() = default;
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    ~Kernel();

    /// `bindings` are numbered from 0, and must outlive the kernel.
    whittle_result open(const whittle_device& device, std::span<const VkDescriptorType> bindings,
                        std::uint32_t push_size);
    /// Makes the kernel's buffer, and records the commands that fill it for compute shaders to read.
    whittle_result upload(VkCommandBuffer commands, std::span<const std::uint32_t> words);

    /// `constants` are the specialization constants from 0. The caller destroys the pipeline.
    whittle_result compile(std::span<const std::uint32_t> spirv, std::span<const std::uint32_t> constants,
                           VkPipeline& pipeline) const;
    void destroy(VkPipeline pipeline) const;

    /// The range to bind for a surface, which starts at most 255 bytes before it.
    whittle_result range_of(VkBuffer buffer, const Surface& surface, VkDescriptorBufferInfo& range) const;
    whittle_result check_groups(const VkExtent3D& groups) const;

    void bind(VkCommandBuffer commands, VkPipeline pipeline) const;
    /// Writes and binds the set, and dispatches. `push` has the size that `open` was given.
    void dispatch(VkCommandBuffer commands, VkDescriptorSet set, std::span<const Descriptor> descriptors,
                  const void* push, const VkExtent3D& groups) const;

    VkDescriptorSetLayout set_layout() const { return set_layout_; }
    std::uint32_t widest_group() const {
        return std::min(limits_.maxComputeWorkGroupInvocations, limits_.maxComputeWorkGroupSize[0]);
    }
    VkBuffer buffer() const { return buffer_; }

private:
    struct Functions {
#define WHITTLE_DECLARE(name) PFN_##name name = nullptr;
        WHITTLE_DEVICE_FUNCTIONS(WHITTLE_DECLARE)
#undef WHITTLE_DECLARE
    };

    whittle_result load();

    whittle_device on_{};
    Functions vk_;
    VkPhysicalDeviceLimits limits_{};
    VkPhysicalDeviceMemoryProperties memory_types_{};
    std::span<const VkDescriptorType> bindings_;
    std::uint32_t push_size_ = 0;
    VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
    VkPipelineLayout pipeline_layout_ = VK_NULL_HANDLE;
    VkBuffer buffer_ = VK_NULL_HANDLE;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
};

}  // namespace whittle::kernels
