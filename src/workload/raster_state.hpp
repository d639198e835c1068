// The fixed parts of a graphics pipeline. Each enumeration is in the order of Vulkan's.
#pragma once

#include "workload/image.hpp"

#include <optional>

namespace whittle::workload {

enum class Topology : std::uint8_t {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
    PatchList,
};

enum class PolygonMode : std::uint8_t { Fill, Line, Point };

struct Viewport {
    float x = 0;
    float y = 0;
    float width = 1;
    float height = 1;
    float min_depth = 0;
    float max_depth = 1;
};

struct DepthState {
    bool tests = false;
    bool writes = false;
    bool clamps = false;
    Compare compare = Compare::Always;
    float bias_constant = 0;
    float bias_clamp = 0;
    float bias_slope = 0;
};

enum class StencilOp : std::uint8_t {
    Keep,
    Zero,
    Replace,
    Increment,
    Decrement,
    Invert,
    IncrementAndWrap,
    DecrementAndWrap
};

struct StencilFace {
    StencilOp fail = StencilOp::Keep;
    StencilOp pass = StencilOp::Keep;
    StencilOp depth_fail = StencilOp::Keep;
    Compare compare = Compare::Always;
    std::uint8_t compare_mask = 0xFF;
    std::uint8_t write_mask = 0xFF;
    std::uint8_t reference = 0;
};

enum class BlendFactor : std::uint8_t {
    Zero,
    One,
    SourceColor,
    OneMinusSourceColor,
    TargetColor,
    OneMinusTargetColor,
    SourceAlpha,
    OneMinusSourceAlpha,
    TargetAlpha,
    OneMinusTargetAlpha,
    ConstantColor,
    OneMinusConstantColor,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SourceAlphaSaturate,
    SecondColor,
    OneMinusSecondColor,
    SecondAlpha,
    OneMinusSecondAlpha,
};

enum class BlendOp : std::uint8_t { Add, Subtract, ReverseSubtract, Min, Max };

struct BlendEquation {
    BlendFactor source = BlendFactor::One;
    BlendFactor target = BlendFactor::Zero;
    BlendOp op = BlendOp::Add;
};

/// Nothing is culled, the front is counter-clockwise, and the blend constants are 0.
struct RasterState {
    Topology topology = Topology::TriangleList;
    PolygonMode polygon_mode = PolygonMode::Fill;
    std::uint32_t patch_points = 3;
    std::uint32_t width = 1;
    std::uint32_t height = 1;
    Viewport viewport;

    std::uint32_t samples = 1;
    std::uint32_t sample_mask = ~0U;
    float min_sample_shading = 0;  ///< the least share of a pixel's samples that get invocations of their own

    DepthState depth;
    bool tests_stencil = false;
    std::array<StencilFace, 2> stencil{};  ///< front, back
    bool blends = false;
    BlendEquation color_blend;
    BlendEquation alpha_blend;

    /// With a viewport that fills it.
    static RasterState of_size(std::uint32_t width, std::uint32_t height) {
        RasterState state;
        state.width = width;
        state.height = height;
        state.viewport = {0, 0, static_cast<float>(width), static_cast<float>(height)};
        return state;
    }
};

/// Of vertices, or of indices.
struct DrawRange {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t first_instance = 0;
    std::uint32_t instances = 1;
};

}  // namespace whittle::workload
