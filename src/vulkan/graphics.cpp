#include "vulkan/graphics.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::vulkan {
namespace {

template <typename T>
std::uint32_t count_of(const T& items) {
    return static_cast<std::uint32_t>(items.size());
}

VkStencilOpState convert(const StencilFace& face) {
    return {static_cast<VkStencilOp>(face.fail),
            static_cast<VkStencilOp>(face.pass),
            static_cast<VkStencilOp>(face.depth_fail),
            static_cast<VkCompareOp>(face.compare),
            face.compare_mask,
            face.write_mask,
            face.reference};
}

VkPipelineRasterizationStateCreateInfo rasterization(const RasterState& state) {
    auto raster = structure<VkPipelineRasterizationStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
    raster.depthClampEnable = state.depth.clamps;
    raster.polygonMode = static_cast<VkPolygonMode>(state.polygon_mode);
    raster.depthBiasEnable = state.depth.bias_constant != 0 || state.depth.bias_slope != 0;
    raster.depthBiasConstantFactor = state.depth.bias_constant;
    raster.depthBiasClamp = state.depth.bias_clamp;
    raster.depthBiasSlopeFactor = state.depth.bias_slope;
    raster.lineWidth = 1;
    return raster;
}

VkPipelineDepthStencilStateCreateInfo depth_and_stencil(const RasterState& state) {
    auto tests = structure<VkPipelineDepthStencilStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO);
    tests.depthTestEnable = state.depth.tests;
    tests.depthWriteEnable = state.depth.writes;
    tests.depthCompareOp = static_cast<VkCompareOp>(state.depth.compare);
    tests.stencilTestEnable = state.tests_stencil;
    tests.front = convert(state.stencil[0]);
    tests.back = convert(state.stencil[1]);
    return tests;
}

VkPipelineColorBlendAttachmentState blending(const RasterState& state) {
    return {state.blends,
            static_cast<VkBlendFactor>(state.color_blend.source),
            static_cast<VkBlendFactor>(state.color_blend.target),
            static_cast<VkBlendOp>(state.color_blend.op),
            static_cast<VkBlendFactor>(state.alpha_blend.source),
            static_cast<VkBlendFactor>(state.alpha_blend.target),
            static_cast<VkBlendOp>(state.alpha_blend.op),
            VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT |
                VK_COLOR_COMPONENT_A_BIT};
}

}  // namespace

Drawing::Drawing(Context& context, Objects& objects, const Resources& resources, Graphics graphics,
                 bool restores_depth)
    : context_(context), resources_(resources), graphics_(std::move(graphics)) {
    for (const ColorOutput& color : graphics_.colors) locations_ = std::max(locations_, color.location + 1);
    check_features();
    std::vector<VkAttachmentDescription> attachments;
    std::vector<VkImageView> views;
    const auto attach = [&](std::uint32_t resource) {
        VkAttachmentDescription& attachment = attachments.emplace_back();  // loaded and stored
        attachment.format = static_cast<VkFormat>(format(resource).vk_format);
        attachment.samples = static_cast<VkSampleCountFlagBits>(resources[resource].resource.samples);
        attachment.initialLayout = attachment.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
        views.push_back(resources[resource].view.imageView);
        return VkAttachmentReference{count_of(views) - 1, VK_IMAGE_LAYOUT_GENERAL};
    };
    constexpr VkAttachmentReference kUnused{VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL};
    std::vector colors(locations_, kUnused);
    std::vector resolves(locations_, kUnused);
    VkSubpassDescription subpass{};
    for (const ColorOutput& color : graphics_.colors) {
        colors[color.location] = attach(color.resource);
        if (!color.resolve) continue;
        resolves[color.location] = attach(*color.resolve);
        subpass.pResolveAttachments = resolves.data();
    }
    const VkAttachmentReference depth = graphics_.depth ? attach(*graphics_.depth) : kUnused;
    subpass.colorAttachmentCount = locations_;
    subpass.pColorAttachments = colors.data();
    subpass.pDepthStencilAttachment = graphics_.depth ? &depth : nullptr;
    auto info = structure<VkRenderPassCreateInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
    info.attachmentCount = count_of(attachments);
    info.pAttachments = attachments.data();
    info.subpassCount = 1;
    info.pSubpasses = &subpass;
    pass_ = objects.create(vkCreateRenderPass, vkDestroyRenderPass, info, "creating a render pass");

    auto frame = structure<VkFramebufferCreateInfo>(VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
    frame.renderPass = pass_;
    frame.attachmentCount = count_of(views);
    frame.pAttachments = views.data();
    frame.width = graphics_.state.width;
    frame.height = graphics_.state.height;
    frame.layers = 1;
    framebuffer_ = objects.create(vkCreateFramebuffer, vkDestroyFramebuffer, frame, "creating a framebuffer");

    if (!restores_depth || !graphics_.depth) return;
    Resource copy = resources[*graphics_.depth].resource;
    copy.owner.reset();
    copy.size = 0;  // it never comes to the host
    saved_depth_ = std::make_unique<Resources>(context, std::span(&copy, 1));
}

void Drawing::check_features() const {
    const RasterState& state = graphics_.state;
    const VkPhysicalDeviceLimits& limits = context_.limits();
    if (!context_.can_draw) throw Unsupported(context_.name + " cannot draw");
    context_.require(locations_, limits.maxColorAttachments, "maxColorAttachments");
    context_.require(state.width, limits.maxFramebufferWidth, "maxFramebufferWidth");
    context_.require(state.height, limits.maxFramebufferHeight, "maxFramebufferHeight");
    context_.require(graphics_.inputs.size(), limits.maxVertexInputBindings, "maxVertexInputBindings");
    for (const VertexInput& input : graphics_.inputs)
        context_.require(input.location + 1, limits.maxVertexInputAttributes, "maxVertexInputAttributes");
    if (state.polygon_mode != PolygonMode::Fill) context_.require("fillModeNonSolid");
    if (state.topology > Topology::TriangleFan)
        context_.require(state.topology == Topology::PatchList ? "tessellationShader" : "geometryShader");
    if (state.depth.clamps) context_.require("depthClamp");
    if (state.depth.bias_clamp != 0) context_.require("depthBiasClamp");
    if (state.min_sample_shading > 0) context_.require("sampleRateShading");
    if (std::max({state.color_blend.source, state.color_blend.target, state.alpha_blend.source,
                  state.alpha_blend.target}) >= BlendFactor::SecondColor)
        context_.require("dualSrcBlend");
    if (graphics_.indices && format(*graphics_.indices).texel_size() == 1) context_.require("indexTypeUint8");
}

VkPipeline Drawing::compile(std::span<const VkPipelineShaderStageCreateInfo> stages, VkPipelineLayout layout,
                            VkPipelineCreateFlags flags) const {
    const RasterState& state = graphics_.state;
    std::vector<VkVertexInputBindingDescription> buffers;
    std::vector<VkVertexInputAttributeDescription> attributes;
    for (const VertexInput& one : graphics_.inputs) {
        attributes.push_back(
            {one.location, count_of(buffers), static_cast<VkFormat>(format(one.resource).vk_format), 0});
        buffers.push_back({count_of(buffers), one.stride,
                           one.per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX});
    }
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        nullptr,
        0,
        count_of(buffers),
        buffers.data(),
        count_of(attributes),
        attributes.data()};
    auto assembly = structure<VkPipelineInputAssemblyStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
    assembly.topology = static_cast<VkPrimitiveTopology>(state.topology);
    auto patches = structure<VkPipelineTessellationStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO);
    patches.patchControlPoints = state.patch_points;
    const Viewport& port = state.viewport;
    const VkViewport view{port.x, port.y, port.width, port.height, port.min_depth, port.max_depth};
    const VkRect2D scissor = area();
    const VkPipelineViewportStateCreateInfo viewport{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &view, 1, &scissor};
    const auto raster = rasterization(state);
    const std::array<VkSampleMask, 2> mask{state.sample_mask, ~0U};
    auto samples = structure<VkPipelineMultisampleStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
    samples.rasterizationSamples = static_cast<VkSampleCountFlagBits>(state.samples);
    samples.sampleShadingEnable = state.min_sample_shading > 0;
    samples.minSampleShading = state.min_sample_shading;
    samples.pSampleMask = mask.data();
    const auto tests = depth_and_stencil(state);
    std::vector targets(locations_, blending(state));
    for (const ColorOutput& color : graphics_.colors) {
        const Channel channel = format(color.resource).channel;
        if (channel == Channel::Uint || channel == Channel::Sint)
            targets[color.location].blendEnable = VK_FALSE;
    }
    auto blend = structure<VkPipelineColorBlendStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
    blend.attachmentCount = locations_;
    blend.pAttachments = targets.data();

    auto info = structure<VkGraphicsPipelineCreateInfo>(VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO);
    info.flags = flags;
    info.stageCount = count_of(stages);
    info.pStages = stages.data();
    info.pVertexInputState = &input;
    info.pInputAssemblyState = &assembly;
    info.pTessellationState = state.topology == Topology::PatchList ? &patches : nullptr;
    info.pViewportState = &viewport;
    info.pRasterizationState = &raster;
    info.pMultisampleState = &samples;
    info.pDepthStencilState = &tests;
    info.pColorBlendState = &blend;
    info.layout = layout;
    info.renderPass = pass_;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const auto in_driver = enter_driver();
    expect(vkCreateGraphicsPipelines(context_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
           "compiling the shaders");
    return pipeline;
}

void Drawing::record(VkCommandBuffer commands, std::span<const VkPipeline> pipelines,
                     const DrawRange& range) const {
    auto pass = structure<VkRenderPassBeginInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
    pass.renderPass = pass_;
    pass.framebuffer = framebuffer_;
    pass.renderArea = area();
    for (std::uint32_t i = 0; i < graphics_.inputs.size(); ++i) {
        const VkDescriptorBufferInfo& data = resources_[graphics_.inputs[i].resource].buffer;
        vkCmdBindVertexBuffers(commands, i, 1, &data.buffer, &data.offset);
    }
    if (graphics_.indices) {
        const std::uint32_t size = format(*graphics_.indices).texel_size();
        vkCmdBindIndexBuffer(commands, resources_[*graphics_.indices].buffer.buffer, 0,
                             size == 1   ? VK_INDEX_TYPE_UINT8_EXT
                             : size == 2 ? VK_INDEX_TYPE_UINT16
                                         : VK_INDEX_TYPE_UINT32);
    }
    const auto depth = [&]() -> const Resources::Slot& {
        const std::uint32_t target = graphics_.depth.value_or(0);
        return resources_[resources_[target].resource.owner.value_or(target)];
    };
    if (saved_depth_) Resources::copy_image(commands, depth(), (*saved_depth_)[0]);
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    for (std::size_t i = 0; i < pipelines.size(); ++i) {
        if (i != 0 && saved_depth_) {
            vkCmdEndRenderPass(commands);
            Resources::copy_image(commands, (*saved_depth_)[0], depth());
            vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
        }
        if (i != 0) vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[i]);
        if (graphics_.indices) {
            vkCmdDrawIndexed(commands, range.count, range.instances, range.first, 0, range.first_instance);
        } else {
            vkCmdDraw(commands, range.count, range.instances, range.first, range.first_instance);
        }
    }
    vkCmdEndRenderPass(commands);
}

}  // namespace whittle::vulkan
