// From a primitive's vertices to what it covers in the framebuffer.
#pragma once

#include "raster/vertices.hpp"

namespace whittle::raster {

/// How much each of a primitive's vertices counts.
using Weights = std::array<double, 3>;

/// The first is the provoking vertex. A line repeats its second, and a point its only one.
struct Primitive {
    std::array<Vertex, 3> vertices;
    std::uint32_t corners = 3;
    std::uint32_t id = 0;
};

/// Vertices are rounded to this many parts of a pixel.
inline constexpr std::int64_t kSubpixels = 256;

struct Corner {
    std::int64_t x = 0;  ///< in subpixels
    std::int64_t y = 0;
    double depth = 0;
    double inverse_w = 1;
    Weights weights{};  ///< in clip space
    Weights linear{};   ///< in the framebuffer
};

struct Interpolated {
    double depth = 0;
    double inverse_w = 0;
    Weights perspective{};
    Weights linear{};
};

/// A convex polygon: a clipped triangle, a line's rectangle or a point's square.
class Shape {
public:
    /// Nothing if it has no area.
    static std::optional<Shape> make(std::vector<Corner> corners);

    /// A place on an edge belongs to the shape if that is a top or a left edge.
    bool covers(std::int64_t x, std::int64_t y) const;
    /// In pixels. It extrapolates outside the shape.
    Interpolated at(double x, double y) const;
    /// Where a place lies in a point's square, from 0 to 1.
    double point_coordinate(std::size_t axis, double place) const;
    /// The larger change of depth from one pixel to the next.
    double depth_slope() const;

    Primitive primitive;
    bool is_front = true;
    double depth_bias = 0;
    /// In subpixels, within the framebuffer. The upper ends are not included.
    std::array<std::int64_t, 2> lower{};
    std::array<std::int64_t, 2> upper{};

private:
    std::vector<Corner> corners_;  ///< clockwise, with y pointing down
    std::size_t widest_ = 0;       ///< of the triangles (0, i, i + 1)
};

/// Clips primitives, and maps them to the viewport.
class Setup {
public:
    Setup(const Draw& draw, const exec::Program& vertex_shader);
    /// A triangle that is drawn as lines or points makes several.
    std::vector<Shape> shapes(const Primitive& primitive) const;

private:
    using Position = std::array<double, 4>;

    /// What is left of it, as weights of its vertices.
    std::vector<Weights> clip(const Primitive& primitive, const std::array<Position, 3>& positions) const;
    std::optional<Corner> project(const Weights& weights, const std::array<Position, 3>& positions) const;
    double bias(const Shape& shape, std::span<const Corner> corners) const;

    const Draw& draw_;
    std::vector<std::size_t> position_;
    std::vector<std::size_t> point_size_;
    std::vector<std::size_t> clip_distances_;
    std::vector<std::size_t> cull_distances_;
};

}  // namespace whittle::raster
