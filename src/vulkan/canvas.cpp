#include "vulkan/canvas.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::vulkan {
namespace {

/// The image is the last resource.
Layout with_image(Layout layout, std::uint32_t width, std::uint32_t height) {
    layout.resources.push_back({Descriptor::ColorTarget,
                                width * height * 4,
                                0,
                                0,
                                find_format("R8G8B8A8_UNORM"),
                                spirv::Dim::Dim2D,
                                false,
                                {width, height, 1}});
    return layout;
}

}  // namespace

Canvas::Canvas(const Device& device, const Layout& layout, std::uint32_t width, std::uint32_t height)
    : session_(device, with_image(layout, width, height)),
      pipeline_{{}, layout.bindings, layout.push_size},
      pixels_(std::size_t{width} * height * 4) {
    Graphics& graphics = pipeline_.graphics.emplace(Graphics{RasterState::of_size(width, height)});
    graphics.state.topology = Topology::TriangleStrip;
    graphics.colors = {{0, static_cast<std::uint32_t>(layout.resources.size())}};
}

Canvas::Pipeline Canvas::load(spirv::WordSpan vertex, spirv::WordSpan fragment,
                              std::span<const Constant> constants) {
    const std::vector values(constants.begin(), constants.end());
    workload::Pipeline pipeline = pipeline_;
    pipeline.stages = {{spirv::ExecutionModel::Vertex, vertex, "main", values},
                       {spirv::ExecutionModel::Fragment, fragment, "main", values}};
    return session_.load(pipeline);
}

void Canvas::clear(const std::array<float, 4>& color) {
    for (std::size_t i = 0; i < pixels_.size(); ++i)
        pixels_[i] = static_cast<std::uint8_t>(std::lround(std::clamp(color[i % 4], 0.0F, 1.0F) * 255));
}

void Canvas::draw(Pipeline pipeline, const Data& data, std::uint32_t vertices) {
    Data all = data;
    all.resources.push_back(pixels_);
    all.range = {0, vertices};
    pixels_ = session_.run(pipeline, all).back();
}

}  // namespace whittle::vulkan
