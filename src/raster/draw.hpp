// Draws on the CPU executor, by the Vulkan specification's chapters from "Drawing Commands" to "The
// Framebuffer". docs/run.md lists the choices that they leave open.
#pragma once

#include "exec/program.hpp"
#include "workload/raster_state.hpp"

#include <functional>

namespace whittle::raster {

struct Attribute {
    std::uint32_t location = 0;
    exec::Descriptor data;  ///< its image gives the format; what lies past its memory reads as 0
    std::uint32_t stride = 0;
    bool per_instance = false;
};

/// Each image has one level, the state's samples, and at least its size.
struct ColorTarget {
    std::uint32_t location = 0;
    exec::Descriptor image;
    std::optional<exec::Descriptor> resolve{};
};

struct Draw {
    workload::RasterState state;
    workload::DrawRange range;
    std::vector<Attribute> attributes{};
    std::span<const std::uint8_t> indices{};
    std::uint32_t index_size = 0;  ///< 0 if the draw is not indexed
    std::vector<ColorTarget> colors{};
    std::optional<exec::Descriptor> depth{};
    std::optional<exec::Descriptor> stencil{};  ///< one byte for each sample
};

struct Stage {
    const exec::Program& program;
    exec::RunOptions options;
    /// Gets the outcome of each batch. The draw ends if it returns false.
    std::function<bool(const exec::Outcome&)> observer;
};

/// Throws Unsupported, which names the feature, and Error.
void draw(const Draw& draw, const Stage& vertex, const Stage& fragment, const exec::Resources& resources);

}  // namespace whittle::raster
