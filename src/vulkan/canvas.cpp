#include "vulkan/canvas.hpp"

#include "vulkan/commands.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::vulkan {
namespace {

/// The image is the last resource, with no binding.
Layout with_image(Layout layout, VkExtent2D size) {
    Resource& image = layout.resources.emplace_back();
    image.kind = Descriptor::StorageImage;
    image.size = size.width * size.height * 4;
    image.format = spirv::ImageFormat::Rgba8;
    image.dim = spirv::Dim::Dim2D;
    image.extent = {size.width, size.height, 1};
    image.is_target = true;
    return layout;
}

}  // namespace

class Canvas::State : public Commands {
public:
    State(const Device& on, const Layout& layout, VkExtent2D size)
        : Commands(on, with_image(layout, size), std::chrono::seconds(20), VK_PIPELINE_BIND_POINT_GRAPHICS),
          area{{0, 0}, size},
          pixels(std::size_t{size.width} * size.height * 4) {
        if (!context.can_draw) throw Unsupported(context.name + " cannot draw");
        VkAttachmentDescription attachment{};  // loaded and stored
        attachment.format = VK_FORMAT_R8G8B8A8_UNORM;
        attachment.samples = VK_SAMPLE_COUNT_1_BIT;
        attachment.initialLayout = attachment.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
        const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_GENERAL};
        VkSubpassDescription subpass{};
        subpass.colorAttachmentCount = 1;
        subpass.pColorAttachments = &color;
        auto info = structure<VkRenderPassCreateInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
        info.attachmentCount = info.subpassCount = 1;
        info.pAttachments = &attachment;
        info.pSubpasses = &subpass;
        pass = objects.create(vkCreateRenderPass, vkDestroyRenderPass, info, "creating a render pass");

        VkImageView view = resources.image_view(resources.count() - 1);
        auto frame = structure<VkFramebufferCreateInfo>(VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
        frame.renderPass = pass;
        frame.attachmentCount = frame.layers = 1;
        frame.pAttachments = &view;
        frame.width = size.width;
        frame.height = size.height;
        framebuffer =
            objects.create(vkCreateFramebuffer, vkDestroyFramebuffer, frame, "creating a framebuffer");
    }

    VkRect2D area;
    Bytes pixels;
    VkRenderPass pass = VK_NULL_HANDLE;
    VkFramebuffer framebuffer = VK_NULL_HANDLE;
};

Canvas::Canvas(const Device& device, const Layout& layout, std::uint32_t width, std::uint32_t height)
    : state_(std::make_unique<State>(device, layout, VkExtent2D{width, height})) {}

Canvas::~Canvas() = default;

Canvas::Pipeline Canvas::load(spirv::WordSpan vertex, spirv::WordSpan fragment,
                              std::span<const Constant> constants) {
    State& state = *state_;
    const Constants values(constants);
    const VkPipelineShaderStageCreateInfo stages[] = {
        state.stage(VK_SHADER_STAGE_VERTEX_BIT, vertex, "main", values),
        state.stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment, "main", values)};
    const auto input = structure<VkPipelineVertexInputStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
    auto assembly = structure<VkPipelineInputAssemblyStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
    assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
    const VkExtent2D size = state.area.extent;
    const VkViewport whole{0, 0, static_cast<float>(size.width), static_cast<float>(size.height), 0, 1};
    auto viewport =
        structure<VkPipelineViewportStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO);
    viewport.viewportCount = viewport.scissorCount = 1;
    viewport.pViewports = &whole;
    viewport.pScissors = &state.area;
    auto raster = structure<VkPipelineRasterizationStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
    raster.lineWidth = 1;
    auto samples = structure<VkPipelineMultisampleStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
    samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
    VkPipelineColorBlendAttachmentState replace{};
    replace.colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT |
                             VK_COLOR_COMPONENT_A_BIT;
    auto blend = structure<VkPipelineColorBlendStateCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
    blend.attachmentCount = 1;
    blend.pAttachments = &replace;

    auto info = structure<VkGraphicsPipelineCreateInfo>(VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO);
    info.stageCount = 2;
    info.pStages = stages;
    info.pVertexInputState = &input;
    info.pInputAssemblyState = &assembly;
    info.pViewportState = &viewport;
    info.pRasterizationState = &raster;
    info.pMultisampleState = &samples;
    info.pColorBlendState = &blend;
    info.layout = state.resources.pipeline_layout();
    info.renderPass = state.pass;
    VkPipeline pipeline = VK_NULL_HANDLE;
    expect(vkCreateGraphicsPipelines(state.context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
           "compiling the shaders");
    return state.keep(pipeline);
}

void Canvas::clear(const std::array<float, 4>& color) {
    for (std::size_t i = 0; i < state_->pixels.size(); ++i)
        state_->pixels[i] =
            static_cast<std::uint8_t>(std::lround(std::clamp(color[i % 4], 0.0F, 1.0F) * 255));
}

void Canvas::draw(Pipeline pipeline, const Data& data, std::uint32_t vertices) {
    State& state = *state_;
    Data all = data;
    all.resources.push_back(state.pixels);
    state.begin(all);
    auto pass = structure<VkRenderPassBeginInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
    pass.renderPass = state.pass;
    pass.framebuffer = state.framebuffer;
    pass.renderArea = state.area;
    vkCmdBeginRenderPass(state.commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    state.bind(pipeline);
    vkCmdDraw(state.commands, vertices, 1, 0, 0);
    vkCmdEndRenderPass(state.commands);
    state.pixels = state.finish().back();
}

const Bytes& Canvas::pixels() const { return state_->pixels; }

}  // namespace whittle::vulkan
