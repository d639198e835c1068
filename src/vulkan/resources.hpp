// A layout's buffers, images and samplers on the device, and the host's copy of their bytes.
#pragma once

#include "vulkan/context.hpp"

namespace whittle::vulkan {

struct KindInfo {
    VkDescriptorType type;
    VkFlags usage;
    VkFormatFeatureFlags format_feature;
};

const KindInfo& info(Descriptor kind);

/// Every later command, and the host, sees what the earlier ones wrote.
void full_barrier(VkCommandBuffer commands);

class Resources {
public:
    struct Slot {
        Resource resource;
        VkDeviceSize host_offset = 0;
        VkDescriptorBufferInfo buffer{};
        VkBufferView texels = VK_NULL_HANDLE;
        VkImage image = VK_NULL_HANDLE;
        VkDescriptorImageInfo view{};
        bool is_given = false;  ///< the last Data had bytes for it
    };

    Resources(Context& context, std::span<const Resource> resources);

    const Slot& operator[](std::uint32_t resource) const { return slots_.at(resource); }
    std::uint32_t count() const { return static_cast<std::uint32_t>(slots_.size()); }

    void write_host(const Data& data);
    std::vector<Bytes> read_host(std::vector<Bytes> contents) const;

    /// These record commands. The caller puts barriers between them.
    void upload(VkCommandBuffer commands, std::uint32_t resource) const;
    void download(VkCommandBuffer commands, std::uint32_t resource) const;
    /// Of a whole image with one level, to one like it. It has its own barriers.
    static void copy_image(VkCommandBuffer commands, const Slot& from, const Slot& to);

private:
    void make_host_buffer(VkDeviceSize size);
    void make_buffer(Slot& slot, VkFlags usage);
    void make_buffer_view(Slot& slot, const Slot& owner);
    void make_image(Slot& slot, VkFlags usage, bool has_cubes);
    void make_image_view(Slot& slot, const Slot& owner);
    void make_sampler(Slot& slot);
    VkFormat format(const Resource& resource) const;
    void fill_with_first_texel(VkCommandBuffer commands, const Slot& slot) const;

    Context& context_;
    Objects objects_;
    std::vector<Slot> slots_;
    VkBuffer host_buffer_ = VK_NULL_HANDLE;
    std::uint8_t* host_ = nullptr;
};

/// The descriptor sets and push constants of one pipeline.
class Descriptors {
public:
    /// `objects` owns what is made. The resources of `more`, if there are any, are numbered after the others.
    Descriptors(Context& context, Objects& objects, const Resources& resources, const Resources* more,
                const Pipeline& pipeline);

    VkPipelineLayout pipeline_layout() const { return pipeline_layout_; }
    VkPipelineBindPoint bind_point() const { return point_; }
    void bind(VkCommandBuffer commands, const Data& data) const;

private:
    std::uint32_t push_size_;
    VkPipelineBindPoint point_;
    VkShaderStageFlags stages_;
    std::vector<VkDescriptorSet> sets_;
    VkPipelineLayout pipeline_layout_ = VK_NULL_HANDLE;
};

}  // namespace whittle::vulkan
