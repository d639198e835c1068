// What an engine would bring to a kernel: buffers, images, descriptor sets and a command buffer, on whittle's
// own device. It fails as vulkan/device.hpp says.
#pragma once

#include <whittle/kernel.h>

#include "vulkan/context.hpp"
#include "vulkan/device.hpp"

namespace whittle::kernels {

/// Throws Error for WHITTLE_INVALID, and Unsupported for another failure.
void require(const whittle_result& result);

struct Buffer {
    std::unique_ptr<vulkan::Objects> objects;
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceSize size = 0;
    char* bytes = nullptr;  ///< of one that the host can see
};

/// 2D, in VK_IMAGE_LAYOUT_GENERAL. Its views may have another format.
struct Image {
    std::unique_ptr<vulkan::Objects> objects;
    VkImage handle = VK_NULL_HANDLE;
    VkExtent3D size{};  ///< the depth counts layers

    VkImageView view(VkFormat format, std::uint32_t level,
                     VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D_ARRAY) const;
    /// All of a level, and its packed rows at `offset` in a buffer.
    VkBufferImageCopy region(std::uint32_t level, VkDeviceSize offset) const;
};

class Gpu {
public:
    /// `choice` is as for vulkan::Device.
    explicit Gpu(const std::string& choice = {});

    vulkan::Context& context() const { return *context_; }
    whittle_device handles() const;
    bool is_software() const;

    /// The command buffer, which is begun if need be.
    VkCommandBuffer commands();
    void barrier();
    /// Runs the commands, and waits.
    void submit();

    Buffer device_buffer(VkDeviceSize size);
    Buffer host_buffer(VkDeviceSize size);
    Image image(VkFormat format, VkExtent3D size, std::uint32_t levels = 1, bool is_storage = true);
    /// They last as long as `owner`. A set has at most 32 descriptors of a type.
    std::vector<VkDescriptorSet> sets(vulkan::Objects& owner, VkDescriptorSetLayout layout,
                                      std::uint32_t count) const;

    /// These submit, after the commands so far.
    Buffer upload(std::string_view bytes);
    void download(const Buffer& buffer, std::span<char> bytes);

private:
    Buffer buffer(VkDeviceSize size, VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred);
    void copy(const Buffer& from, const Buffer& to, VkDeviceSize size);
    const Buffer& staging(VkDeviceSize size);

    std::unique_ptr<vulkan::Context> context_;
    vulkan::Objects objects_;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;
    Buffer staging_;
    bool recording_ = false;
};

}  // namespace whittle::kernels
