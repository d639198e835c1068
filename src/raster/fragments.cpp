#include "raster/fragments.hpp"

#include "coverage/plan.hpp"
#include "spirv/coverage.hpp"
#include "support/number.hpp"

#include <algorithm>
#include <bit>

namespace whittle::raster {

using exec::Position;
using spirv::BuiltIn;
using spirv::StorageClass;
using workload::Channel;

Fragments::Fragments(const Draw& draw, const exec::Program& vertex_shader, const Stage& stage,
                     const exec::Resources& resources)
    : draw_(draw),
      stage_(stage),
      resources_(resources),
      ports_(stage.program.ports()),
      tests_early_(stage.program.has_mode(spirv::ExecutionMode::EarlyFragmentTests)),
      sees_tested_coverage_(stage.program.has_mode(spirv::ExecutionMode::PostDepthCoverage)),
      sources_(ports_.size()),
      colors_(draw.colors.size()),
      depth_(find_outputs(stage.program, BuiltIn::FragDepth)),
      mask_(find_outputs(stage.program, BuiltIn::SampleMask)),
      reference_(find_outputs(stage.program, BuiltIn::FragStencilRefEXT)) {
    const std::uint32_t samples = draw.state.samples;
    for (std::uint32_t i = 0; i < samples; ++i) positions_.push_back(coverage::sample_position(samples, i));
    float rate = draw.state.min_sample_shading;
    for (std::size_t i = 0; i < ports_.size(); ++i) {
        const exec::Port& port = ports_[i];
        if (port.storage == StorageClass::Output) {
            for (std::size_t k = 0; k < colors_.size(); ++k) {
                if (port.location == draw.colors[k].location) colors_[k][port.index % 2][port.component] = i;
            }
            continue;
        }
        if (port.position == Position::Sample || port.built_in == BuiltIn::SampleId ||
            port.built_in == BuiltIn::SamplePosition)
            rate = 1;
        for (std::size_t k = 0; k < vertex_shader.ports().size(); ++k) {
            const exec::Port& source = vertex_shader.ports()[k];
            if (source.storage == StorageClass::Output && source.key == port.key &&
                source.width == port.width)
                sources_[i] = k;
        }
    }
    samples_each_ = coverage::samples_per_invocation(samples, rate);
}

Fragments::Place Fragments::place_of(const Invocation& invocation, std::uint32_t sample) const {
    return {invocation.x + positions_[sample][0], invocation.y + positions_[sample][1]};
}

Fragments::Place Fragments::place_of(const Invocation& invocation, Position position) const {
    const Mask own = own_samples(invocation.sample);
    const Mask covered = invocation.coverage & own;
    if (position == Position::Centroid && covered != 0 && covered != own)
        return place_of(invocation, static_cast<std::uint32_t>(std::countr_zero(covered)));
    if (samples_each_ < draw_.state.samples) return place_of(invocation, invocation.sample);
    return {invocation.x + 0.5, invocation.y + 0.5};
}

Fragments::Mask Fragments::cover(const Shape& shape, std::uint32_t x, std::uint32_t y) const {
    Mask mask = 0;
    for (std::size_t i = 0; i < positions_.size(); ++i) {
        if (shape.covers(static_cast<std::int64_t>((x + positions_[i][0]) * kSubpixels),
                         static_cast<std::int64_t>((y + positions_[i][1]) * kSubpixels)))
            mask |= 1U << i;
    }
    return mask & draw_.state.sample_mask;
}

Fragments::Mask Fragments::test(const Invocation& invocation, Mask samples, std::optional<double> depth,
                                std::optional<std::uint8_t> reference) const {
    if (!draw_.state.depth.tests && !draw_.state.tests_stencil) return samples;
    const Shape& shape = *invocation.shape;
    for (std::uint32_t i = 0; i < positions_.size(); ++i) {
        if ((samples >> i & 1) == 0) continue;
        const auto [x, y] = place_of(invocation, i);
        if (!test_sample(draw_, {invocation.x, invocation.y, i},
                         depth.value_or(shape.at(x, y).depth + shape.depth_bias), shape.is_front, reference))
            samples &= ~(1U << i);
    }
    return samples;
}

void Fragments::add_quad(const std::shared_ptr<const Shape>& shape, std::uint32_t x, std::uint32_t y) {
    std::array<Mask, 4> covered{};
    for (std::uint32_t i = 0; i < 4; ++i) covered[i] = cover(*shape, x + i % 2, y + i / 2);
    if (covered == std::array<Mask, 4>{}) return;
    std::array<Invocation, 4> quad;
    Mask any = 0;
    for (std::uint32_t i = 0; i < 4; ++i) {
        quad[i] = {shape, x + i % 2, y + i / 2, 0, covered[i], covered[i]};
        if (tests_early_) quad[i].live = test(quad[i], covered[i], std::nullopt, std::nullopt);
        if (sees_tested_coverage_) quad[i].coverage = quad[i].live;
        any |= quad[i].live;
    }
    for (std::uint32_t first = 0; first < positions_.size(); first += samples_each_) {
        if ((any & own_samples(first)) == 0) continue;
        for (Invocation invocation : quad) {
            invocation.sample = first;
            invocation.live &= own_samples(first);
            batch_.push_back(std::move(invocation));
        }
    }
}

bool Fragments::add(Shape made) {
    const auto shape = std::make_shared<const Shape>(std::move(made));
    constexpr std::int64_t kQuad = 2 * kSubpixels;
    for (std::int64_t y = shape->lower[1] / kQuad; y * kQuad < shape->upper[1]; ++y) {
        for (std::int64_t x = shape->lower[0] / kQuad; x * kQuad < shape->upper[0]; ++x) {
            add_quad(shape, static_cast<std::uint32_t>(2 * x), static_cast<std::uint32_t>(2 * y));
            if (batch_.size() >= kBatch && !flush()) return false;
        }
    }
    return true;
}

Value Fragments::interpolate(std::size_t index, const Invocation& invocation,
                             const Interpolated& where) const {
    const std::optional<std::size_t> source = sources_[index];
    if (!source) return std::nullopt;
    const exec::Port& port = ports_[index];
    const std::array<Vertex, 3>& vertices = invocation.shape->primitive.vertices;
    const std::array values{vertices[0][*source], vertices[1][*source], vertices[2][*source]};
    if (port.interpolation == exec::Interpolation::Flat || port.kind != Channel::Float ||
        (values[0] == values[1] && values[0] == values[2]))
        return values[0];
    const Weights& weights =
        port.interpolation == exec::Interpolation::Linear ? where.linear : where.perspective;
    double sum = 0;
    for (std::size_t i = 0; i < 3; ++i) {
        if (!values[i]) return std::nullopt;
        sum += weights[i] * decode_float(values[i].value_or(0), port.width);
    }
    return encode_float(sum, port.width);
}

Value Fragments::input(std::size_t index, const Invocation& invocation, const Interpolated& where) const {
    const exec::Port& port = ports_[index];
    if (port.location) return interpolate(index, invocation, where);
    if (!port.built_in) unsupported_input(port);
    if (port.built_in == spirv::kCoverageMask) return port.element == 0 ? invocation.coverage : 0;
    const Shape& shape = *invocation.shape;
    const Place place = place_of(invocation, Position::Center);
    const std::size_t axis = port.element % 2;
    switch (*port.built_in) {
    case BuiltIn::FragCoord:
        return encode_float(
            std::array{place[0], place[1], where.depth + shape.depth_bias, where.inverse_w}[port.element % 4],
            32);
    case BuiltIn::PointCoord:
        if (shape.primitive.corners != 1) return std::nullopt;
        return encode_float(shape.point_coordinate(axis, place[axis]), 32);
    case BuiltIn::FrontFacing: return shape.is_front ? 1 : 0;
    case BuiltIn::PrimitiveId: return shape.primitive.id;
    case BuiltIn::SampleId: return invocation.sample;
    case BuiltIn::SamplePosition: return encode_float(positions_[invocation.sample][axis], 32);
    case BuiltIn::SampleMask:
        return port.element == 0 ? invocation.coverage & own_samples(invocation.sample) : 0;
    case BuiltIn::ClipDistance:
    case BuiltIn::CullDistance: return interpolate(index, invocation, where);
    case BuiltIn::Layer:
    case BuiltIn::ViewportIndex:
    case BuiltIn::DeviceIndex:
    case BuiltIn::ViewIndex: return 0;
    default: unsupported_input(port);
    }
}

void Fragments::merge(const exec::Invocations& results, std::uint32_t lane) const {
    const Invocation& invocation = batch_[lane];
    const auto output = [&](const std::vector<std::size_t>& ports) {
        return ports.empty() ? Value() : results.values[ports[0]][lane];
    };
    Mask samples = invocation.live & static_cast<Mask>(output(mask_).value_or(~0U));
    if (!tests_early_) {
        const Value depth = output(depth_);
        const Value reference = output(reference_);
        samples = test(invocation, samples, depth ? std::optional(decode_float(*depth, 32)) : std::nullopt,
                       reference ? std::optional(static_cast<std::uint8_t>(*reference)) : std::nullopt);
    }
    for (std::size_t k = 0; k < colors_.size() && samples != 0; ++k) {
        std::array<Color, 2> colors;
        for (std::size_t i = 0; i < 8; ++i) {
            const std::optional<std::size_t> port = colors_[k][i / 4][i % 4];
            const Value bits = port ? results.values[*port][lane] : std::nullopt;
            if (!port || !bits) continue;
            const unsigned width = ports_[*port].width;
            colors[i / 4][i % 4] = ports_[*port].kind == Channel::Float ? decode_float(*bits, width)
                                   : ports_[*port].kind == Channel::Sint
                                       ? static_cast<double>(sign_extend(*bits, width))
                                       : static_cast<double>(*bits);
        }
        for (std::uint32_t i = 0; i < positions_.size(); ++i) {
            if ((samples >> i & 1) != 0)
                write_color(draw_.state, draw_.colors[k].image, {invocation.x, invocation.y, i}, colors[0],
                            colors[1]);
        }
    }
}

bool Fragments::flush() {
    if (batch_.empty()) return true;
    exec::Invocations all;
    all.count = static_cast<std::uint32_t>(batch_.size());
    all.values.resize(ports_.size());
    for (const Invocation& invocation : batch_) {
        all.helpers.push_back(invocation.live == 0);
        std::array<std::optional<Interpolated>, 3> known;  // by position
        for (std::size_t i = 0; i < ports_.size(); ++i) {
            if (ports_[i].storage == StorageClass::Output) continue;
            std::optional<Interpolated>& where = known[static_cast<std::size_t>(ports_[i].position)];
            if (!where) {
                const auto [x, y] = place_of(invocation, ports_[i].position);
                where = invocation.shape->at(x, y);
            }
            all.values[i].push_back(input(i, invocation, *where));
        }
    }
    all.interpolate = [this](std::size_t port, std::uint32_t lane,
                             const exec::InterpolationPlace& wanted) -> Value {
        const Invocation& invocation = batch_[lane];
        if (wanted.position == Position::Sample && wanted.sample >= positions_.size() &&
            positions_.size() > 1)
            return std::nullopt;
        const auto [x, y] = wanted.position == Position::Center ? Place{invocation.x + 0.5 + wanted.offset[0],
                                                                        invocation.y + 0.5 + wanted.offset[1]}
                            : wanted.position == Position::Centroid
                                ? place_of(invocation, Position::Centroid)
                                : place_of(invocation, wanted.sample % draw_.state.samples);
        return interpolate(port, invocation, invocation.shape->at(x, y));
    };
    const bool goes_on = stage_.observer(stage_.program.shade(resources_, all, stage_.options));
    for (std::uint32_t lane = 0; lane < all.count; ++lane) {
        if (batch_[lane].live != 0 && all.endings[lane] == exec::Ending::Finished) merge(all, lane);
    }
    batch_.clear();
    return goes_on;
}

}  // namespace whittle::raster
