// The render pass, the fixed state and the commands of a graphics pipeline.
#pragma once

#include "vulkan/resources.hpp"

#include <memory>

namespace whittle::vulkan {

class Drawing {
public:
    /// `objects` owns what is made. For `restores_depth`, see coverage::Plan.
    Drawing(Context& context, Objects& objects, const Resources& resources, Graphics graphics,
            bool restores_depth);

    /// The caller owns the result.
    VkPipeline compile(std::span<const VkPipelineShaderStageCreateInfo> stages, VkPipelineLayout layout,
                       VkPipelineCreateFlags flags) const;
    /// Draws with each pipeline in turn. The first one and its descriptors must be bound.
    void record(VkCommandBuffer commands, std::span<const VkPipeline> pipelines,
                const DrawRange& range) const;

private:
    void check_features() const;
    const Format& format(std::uint32_t resource) const { return *resources_[resource].resource.format; }
    VkRect2D area() const { return {{0, 0}, {graphics_.state.width, graphics_.state.height}}; }

    Context& context_;
    const Resources& resources_;
    Graphics graphics_;
    std::uint32_t locations_ = 0;  ///< of colors, with the unused ones
    VkRenderPass pass_ = VK_NULL_HANDLE;
    VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
    std::unique_ptr<Resources> saved_depth_;
};

}  // namespace whittle::vulkan
