// Draws with a vertex and a fragment shader into an RGBA8 image. It fails as device.hpp says.
#pragma once

#include "vulkan/device.hpp"

namespace whittle::vulkan {

/// One image, the resources of one layout, and the pipelines that draw with them. Row 0 is at y = -1.
class Canvas {
public:
    using Pipeline = std::uint32_t;

    Canvas(const Device& device, const Layout& layout, std::uint32_t width, std::uint32_t height);

    /// For triangle strips, with no vertex buffer. Both entry points are `main`, and both get the constants.
    Pipeline load(spirv::WordSpan vertex, spirv::WordSpan fragment, std::span<const Constant> constants = {});
    void clear(const std::array<float, 4>& color);
    void draw(Pipeline pipeline, const Data& data, std::uint32_t vertices);
    /// Four bytes for each pixel, row by row. They start as zeros.
    const Bytes& pixels() const { return pixels_; }

private:
    Session session_;
    workload::Pipeline pipeline_;  ///< without its stages
    Bytes pixels_;
};

}  // namespace whittle::vulkan
