#include "raster/shapes.hpp"

#include "support/number.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::raster {
namespace {

/// Polygons are cut this many pixels from the viewport's middle, which keeps products of subpixels in 64
/// bits. The viewport then trims them without moving an edge.
constexpr double kGuardBand = 1 << 20;
constexpr double kLeastW = 1e-30;
constexpr double kLargestPoint = 1024;

/// Twice the area, positive if clockwise.
std::int64_t area(const Corner& a, const Corner& b, std::int64_t x, std::int64_t y) {
    return (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
}

std::int64_t fan_area(std::span<const Corner> corners, std::size_t i) {
    return area(corners[0], corners[i], corners[i + 1].x, corners[i + 1].y);
}

std::int64_t polygon_area(std::span<const Corner> corners) {
    std::int64_t sum = 0;
    for (std::size_t i = 1; i + 1 < corners.size(); ++i) sum += fan_area(corners, i);
    return sum;
}

bool is_inside(const Corner& a, const Corner& b, std::int64_t x, std::int64_t y) {
    const std::int64_t side = area(a, b, x, y);
    return side > 0 || (side == 0 && (b.y < a.y || (b.y == a.y && b.x > a.x)));
}

double mix(const Weights& weights, const Weights& values) {
    double sum = 0;
    for (std::size_t i = 0; i < 3; ++i) sum += weights[i] != 0 ? weights[i] * values[i] : 0;
    return sum;
}

/// Keeps the part where a function that has these values at the vertices is not negative.
void cut(std::vector<Weights>& polygon, const Weights& distances, bool is_closed) {
    std::vector<Weights> kept;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
        const Weights& from = polygon[i];
        const Weights& to = polygon[(i + 1) % polygon.size()];
        const double here = mix(from, distances);
        const double there = mix(to, distances);
        if (here >= 0) kept.push_back(from);
        if ((here >= 0) == (there >= 0) || (!is_closed && i + 1 == polygon.size())) continue;
        Weights& crossing = kept.emplace_back();
        for (std::size_t k = 0; k < 3; ++k) crossing[k] = (here * to[k] - there * from[k]) / (here - there);
    }
    polygon = std::move(kept);
}

Weights read(const Primitive& primitive, std::size_t port, double if_undefined) {
    Weights values{};
    for (std::size_t i = 0; i < 3; ++i) {
        const Value value = primitive.vertices[i][port];
        values[i] = value ? decode_float(*value, 32) : if_undefined;
    }
    return values;
}

Corner moved(Corner corner, double x, double y) {
    corner.x += std::llround(x * kSubpixels);
    corner.y += std::llround(y * kSubpixels);
    return corner;
}

std::vector<Corner> square(const Corner& middle, double size) {
    const double half = size / 2;
    return {moved(middle, -half, -half), moved(middle, half, -half), moved(middle, half, half),
            moved(middle, -half, half)};
}

/// One pixel wide.
std::vector<Corner> rectangle(const Corner& from, const Corner& to) {
    const auto x = static_cast<double>(to.x - from.x);
    const auto y = static_cast<double>(to.y - from.y);
    if (x == 0 && y == 0) return {};
    const double scale = 0.5 / std::hypot(x, y);
    return {moved(from, y * scale, -x * scale), moved(to, y * scale, -x * scale),
            moved(to, -y * scale, x * scale), moved(from, -y * scale, x * scale)};
}

}  // namespace

std::optional<Shape> Shape::make(std::vector<Corner> corners) {
    const std::int64_t whole = polygon_area(corners);
    if (whole == 0) return std::nullopt;
    if (whole < 0) std::reverse(corners.begin() + 1, corners.end());
    Shape shape;
    shape.widest_ = 1;
    for (std::size_t i = 2; i + 1 < corners.size(); ++i) {
        if (fan_area(corners, i) > fan_area(corners, shape.widest_)) shape.widest_ = i;
    }
    const auto [left, right] = std::ranges::minmax(corners, {}, &Corner::x);
    const auto [top, bottom] = std::ranges::minmax(corners, {}, &Corner::y);
    shape.lower = {left.x, top.y};
    shape.upper = {right.x, bottom.y};
    shape.corners_ = std::move(corners);
    return shape;
}

bool Shape::covers(std::int64_t x, std::int64_t y) const {
    if (x < lower[0] || x >= upper[0] || y < lower[1] || y >= upper[1]) return false;
    // Rounding can dent a clipped polygon, so it is taken as a fan. No place is inside a reversed triangle.
    for (std::size_t i = 1; i + 1 < corners_.size(); ++i) {
        if (is_inside(corners_[0], corners_[i], x, y) && is_inside(corners_[i], corners_[i + 1], x, y) &&
            is_inside(corners_[i + 1], corners_[0], x, y))
            return true;
    }
    return false;
}

Interpolated Shape::at(double x, double y) const {
    const std::array three{&corners_[0], &corners_[widest_], &corners_[widest_ + 1]};
    const auto whole = static_cast<double>(fan_area(corners_, widest_));
    Interpolated result;
    result.depth = three[0]->depth;
    for (std::size_t i = 0; i < 3; ++i) {
        const Corner& a = *three[(i + 1) % 3];
        const Corner& b = *three[(i + 2) % 3];
        const double share = (static_cast<double>(b.x - a.x) * (y * kSubpixels - static_cast<double>(a.y)) -
                              static_cast<double>(b.y - a.y) * (x * kSubpixels - static_cast<double>(a.x))) /
                             whole;
        result.depth += share * (three[i]->depth - three[0]->depth);
        result.inverse_w += share * three[i]->inverse_w;
        for (std::size_t k = 0; k < 3; ++k) {
            result.perspective[k] += share * three[i]->inverse_w * three[i]->weights[k];
            result.linear[k] += share * three[i]->linear[k];
        }
    }
    for (double& weight : result.perspective) weight /= result.inverse_w;
    return result;
}

double Shape::point_coordinate(std::size_t axis, double place) const {
    const auto of = [&](const Corner& corner) {
        return static_cast<double>(axis == 0 ? corner.x : corner.y);
    };
    return (place * kSubpixels - of(corners_[0])) / (of(corners_[2]) - of(corners_[0]));
}

double Shape::depth_slope() const {
    const double origin = at(0, 0).depth;
    return std::max(std::fabs(at(1, 0).depth - origin), std::fabs(at(0, 1).depth - origin));
}

Setup::Setup(const Draw& draw, const exec::Program& vertex_shader)
    : draw_(draw),
      position_(find_outputs(vertex_shader, spirv::BuiltIn::Position)),
      point_size_(find_outputs(vertex_shader, spirv::BuiltIn::PointSize)),
      clip_distances_(find_outputs(vertex_shader, spirv::BuiltIn::ClipDistance)),
      cull_distances_(find_outputs(vertex_shader, spirv::BuiltIn::CullDistance)) {}

std::vector<Weights> Setup::clip(const Primitive& primitive, const std::array<Position, 3>& positions) const {
    for (const std::size_t port : cull_distances_) {
        if (std::ranges::max(read(primitive, port, 0)) < 0) return {};
    }
    std::vector<Weights> polygon(primitive.corners);
    for (std::size_t i = 0; i < polygon.size(); ++i) polygon[i][i] = 1;
    const bool is_closed = primitive.corners == 3;
    const auto keep = [&](std::size_t axis, double factor, double of_w, double least = 0) {
        Weights distances{};
        for (std::size_t i = 0; i < 3; ++i)
            distances[i] = factor * positions[i][axis] + of_w * positions[i][3] - least;
        cut(polygon, distances, is_closed);
    };
    const workload::RasterState& state = draw_.state;
    if (!state.depth.clamps) {
        keep(2, 1, 0);
        keep(2, -1, 1);
    }
    const bool is_filled = is_closed && state.polygon_mode == workload::PolygonMode::Fill;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const double size = std::fabs(axis == 0 ? state.viewport.width : state.viewport.height);
        for (const double sign : {1, -1})
            keep(axis, sign, is_filled ? 2 * kGuardBand / std::max(size, 1.0) : 1);
    }
    keep(3, 0, 1, kLeastW);
    for (const std::size_t port : clip_distances_) cut(polygon, read(primitive, port, 0), is_closed);
    return polygon;
}

std::optional<Corner> Setup::project(const Weights& weights, const std::array<Position, 3>& positions) const {
    Position clip{};
    for (std::size_t axis = 0; axis < 4; ++axis)
        clip[axis] = mix(weights, {positions[0][axis], positions[1][axis], positions[2][axis]});
    const workload::Viewport& port = draw_.state.viewport;
    const double x = port.x + (clip[0] / clip[3] + 1) * port.width / 2;
    const double y = port.y + (clip[1] / clip[3] + 1) * port.height / 2;
    // Only a primitive that passes through the eye gets here with such a corner.
    if (!(clip[3] > 0 && std::fabs(x) < 2 * kGuardBand && std::fabs(y) < 2 * kGuardBand)) return std::nullopt;
    Corner corner{std::llrint(x * kSubpixels), std::llrint(y * kSubpixels),
                  port.min_depth + clip[2] / clip[3] * (double{port.max_depth} - port.min_depth), 1 / clip[3],
                  weights};
    for (std::size_t i = 0; i < 3; ++i) corner.linear[i] = weights[i] * positions[i][3] / clip[3];
    return corner;
}

double Setup::bias(const Shape& shape, std::span<const Corner> corners) const {
    const workload::DepthState& depth = draw_.state.depth;
    if (!draw_.depth || (depth.bias_constant == 0 && depth.bias_slope == 0)) return 0;
    const workload::Image& format = draw_.depth->image;
    const double deepest = std::ranges::max(corners, {}, &Corner::depth).depth;
    const int exponent = format.channel == workload::Channel::Float
                             ? std::ilogb(std::max(deepest, 0x1p-126)) - 23
                         : format.channel_size == 2 ? -16
                                                    : -24;
    const double offset = shape.depth_slope() * depth.bias_slope + std::ldexp(depth.bias_constant, exponent);
    return depth.bias_clamp > 0   ? std::min<double>(offset, depth.bias_clamp)
           : depth.bias_clamp < 0 ? std::max<double>(offset, depth.bias_clamp)
                                  : offset;
}

std::vector<Shape> Setup::shapes(const Primitive& primitive) const {
    if (position_.size() != 4) return {};
    std::array<Position, 3> positions{};
    for (std::size_t axis = 0; axis < 4; ++axis) {
        const Weights values = read(primitive, position_[axis], NAN);
        for (std::size_t i = 0; i < 3; ++i) {
            if (!std::isfinite(values[i])) return {};
            positions[i][axis] = values[i];
        }
    }
    std::vector<Corner> corners;
    for (const Weights& weights : clip(primitive, positions)) {
        if (const std::optional<Corner> corner = project(weights, positions)) corners.push_back(*corner);
    }
    if (corners.size() < primitive.corners) return {};

    const workload::RasterState& state = draw_.state;
    const bool is_triangle = primitive.corners == 3;
    const std::optional<Shape> polygon = is_triangle ? Shape::make(corners) : std::nullopt;
    const workload::PolygonMode mode = is_triangle              ? state.polygon_mode
                                       : primitive.corners == 2 ? workload::PolygonMode::Line
                                                                : workload::PolygonMode::Point;
    std::vector<Shape> result;
    const auto add = [&](std::optional<Shape> shape) {
        if (!shape) return;
        shape->primitive = primitive;
        shape->is_front = !is_triangle || polygon_area(corners) < 0;
        shape->depth_bias = polygon ? bias(*polygon, corners) : 0;
        const workload::Viewport& port = state.viewport;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const auto trim = [&](double from, double to) {
                shape->lower[axis] =
                    std::max<std::int64_t>(shape->lower[axis], std::llrint(std::min(from, to) * kSubpixels));
                shape->upper[axis] =
                    std::min<std::int64_t>(shape->upper[axis], std::llrint(std::max(from, to) * kSubpixels));
            };
            trim(0, axis == 0 ? state.width : state.height);
            if (mode == workload::PolygonMode::Fill)
                axis == 0 ? trim(port.x, port.x + port.width) : trim(port.y, port.y + port.height);
        }
        result.push_back(std::move(*shape));
    };
    if (mode == workload::PolygonMode::Fill) add(polygon);
    for (std::size_t i = 0; i < corners.size(); ++i) {
        if (mode == workload::PolygonMode::Line && (is_triangle || i == 0))
            add(Shape::make(rectangle(corners[i], corners[(i + 1) % corners.size()])));
        if (mode != workload::PolygonMode::Point) continue;
        const double size =
            point_size_.empty() ? 1 : mix(corners[i].weights, read(primitive, point_size_[0], 1));
        add(Shape::make(square(corners[i], size > 1 ? std::min(size, kLargestPoint) : 1)));
    }
    return result;
}

}  // namespace whittle::raster
