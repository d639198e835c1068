// A layout's buffers, images and descriptor sets on the device, and the host's copy of their bytes.
#pragma once

#include "vulkan/context.hpp"

namespace whittle::vulkan {

class Resources {
public:
    Resources(Context& context, const Layout& layout, VkPipelineBindPoint point);

    VkPipelineLayout pipeline_layout() const { return pipeline_layout_; }
    VkPipelineBindPoint bind_point() const { return point_; }
    VkImageView image_view(std::uint32_t resource) const { return slots_.at(resource).view.imageView; }
    std::uint32_t count() const { return static_cast<std::uint32_t>(slots_.size()); }

    void write_host(const Data& data);
    std::vector<Bytes> read_host() const;

    /// These record commands. The caller puts barriers between them.
    void upload(VkCommandBuffer commands, std::uint32_t resource) const;
    void download(VkCommandBuffer commands, std::uint32_t resource) const;
    void bind(VkCommandBuffer commands, const Data& data) const;

private:
    struct Slot {
        Resource resource;
        VkDeviceSize host_offset = 0;
        VkDescriptorBufferInfo buffer{};
        VkBufferView texels = VK_NULL_HANDLE;
        VkImage image = VK_NULL_HANDLE;
        VkDescriptorImageInfo view{};
    };

    void check_limits(const Layout& layout) const;
    void make_host_buffer(VkDeviceSize size);
    void make_buffer(Slot& slot);
    void make_image(Slot& slot);
    void make_sampler(Slot& slot);
    void make_descriptors(const Layout& layout);
    VkFormat format(const Resource& resource) const;

    Context& context_;
    Objects objects_;
    std::vector<Slot> slots_;
    std::uint32_t push_size_;
    VkPipelineBindPoint point_;
    VkShaderStageFlags stages_;
    VkBuffer host_buffer_ = VK_NULL_HANDLE;
    std::uint8_t* host_ = nullptr;
    std::vector<VkDescriptorSet> sets_;
    VkPipelineLayout pipeline_layout_ = VK_NULL_HANDLE;
};

}  // namespace whittle::vulkan
