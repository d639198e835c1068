#include "raster/targets.hpp"

#include <algorithm>

namespace whittle::raster {
namespace {

using exec::Texel;
using workload::BlendFactor;
using workload::Channel;
using workload::StencilOp;

std::size_t offset_of(const workload::Image& image, const Sample& sample) {
    return ((std::size_t{sample.y} * image.extent[0] + sample.x) * image.samples + sample.index) *
           image.texel_size();
}

bool is_integer(const workload::Image& image) {
    return image.channel == Channel::Uint || image.channel == Channel::Sint;
}

int apply(StencilOp op, int value, int reference) {
    switch (op) {
    case StencilOp::Keep: return value;
    case StencilOp::Zero: return 0;
    case StencilOp::Replace: return reference;
    case StencilOp::Increment: return std::min(value + 1, 255);
    case StencilOp::Decrement: return std::max(value - 1, 0);
    case StencilOp::Invert: return ~value;
    case StencilOp::IncrementAndWrap: return value + 1;
    default: return value - 1;
    }
}

bool test_depth(const workload::RasterState& state, const exec::Descriptor& target, const Sample& sample,
                double depth) {
    if (state.depth.clamps) {
        const auto [least, most] = std::minmax(state.viewport.min_depth, state.viewport.max_depth);
        depth = std::clamp<double>(depth, least, most);
    }
    // It is compared as the attachment would store it.
    std::array<std::uint8_t, 4> bytes{};
    const exec::Descriptor stored{{bytes, {}}, target.image, {}};
    const Texel value{std::clamp(depth, 0.0, 1.0)};
    exec::write_texel(stored, 0, value);
    const std::size_t offset = offset_of(target.image, sample);
    if (!exec::passes(state.depth.compare, exec::read_texel(stored, 0)[0],
                      exec::read_texel(target, offset)[0]))
        return false;
    if (state.depth.writes) exec::write_texel(target, offset, value);
    return true;
}

struct Operands {
    Texel source;
    Texel second;
    Texel target;

    double factor(BlendFactor which, std::size_t channel) const {
        // Each but the one for saturation is followed by its complement.
        const auto number = static_cast<unsigned>(which);
        if (which == BlendFactor::SourceAlphaSaturate)
            return channel == 3 ? 1 : std::min(source[3], 1 - target[3]);
        const unsigned place = which > BlendFactor::SourceAlphaSaturate ? number - 1 : number;
        const double value = std::array{0.0, source[channel], target[channel], source[3], target[3], 0.0,
                                        0.0, second[channel], second[3]}[place / 2];
        return place % 2 == 0 ? value : 1 - value;
    }

    double blend(const workload::BlendEquation& equation, std::size_t channel) const {
        const double from = source[channel] * factor(equation.source, channel);
        const double to = target[channel] * factor(equation.target, channel);
        switch (equation.op) {
        case workload::BlendOp::Add: return from + to;
        case workload::BlendOp::Subtract: return from - to;
        case workload::BlendOp::ReverseSubtract: return to - from;
        case workload::BlendOp::Min: return std::min(source[channel], target[channel]);
        default: return std::max(source[channel], target[channel]);
        }
    }
};

void mark_undefined(const exec::Descriptor& target, std::size_t offset, const Color& color,
                    bool keeps_marks) {
    const workload::Image& format = target.image;
    const std::span marks = target.memory.undefined.subspan(offset, format.texel_size());
    if (!keeps_marks) std::ranges::fill(marks, 0);
    for (std::size_t i = 0; i < 4; ++i) {
        const workload::BitField field = exec::field_of(format, i);
        if (color[i] || field.width == 0) continue;
        std::fill(marks.begin() + field.shift / 8, marks.begin() + (field.shift + field.width + 7) / 8, 1);
    }
}

}  // namespace

bool test_sample(const Draw& draw, const Sample& sample, double depth, bool is_front,
                 std::optional<std::uint8_t> reference) {
    const workload::RasterState& state = draw.state;
    const auto passes_depth = [&] {
        return !state.depth.tests || !draw.depth || test_depth(state, *draw.depth, sample, depth);
    };
    if (!state.tests_stencil || !draw.stencil) return passes_depth();
    const workload::StencilFace& face = state.stencil[is_front ? 0 : 1];
    const int given = reference.value_or(face.reference);
    std::uint8_t& stored = draw.stencil->memory.bytes[offset_of(draw.stencil->image, sample)];
    const bool passes_stencil =
        exec::passes(face.compare, given & face.compare_mask, stored & face.compare_mask);
    const bool passes = passes_stencil && passes_depth();
    const int value = apply(passes ? face.pass : passes_stencil ? face.depth_fail : face.fail, stored, given);
    stored = static_cast<std::uint8_t>((stored & ~face.write_mask) | (value & face.write_mask));
    return passes;
}

void write_color(const workload::RasterState& state, const exec::Descriptor& target, const Sample& sample,
                 const Color& color, const Color& second) {
    const workload::Image& format = target.image;
    const std::size_t offset = offset_of(format, sample);
    const bool blends = state.blends && !is_integer(format);
    const auto fit = [&](double value) {
        if (format.channel == Channel::Float || is_integer(format)) return value;
        return std::clamp(value, format.channel == Channel::Snorm ? -1.0 : 0.0, 1.0);
    };
    Operands operands{};
    if (blends || std::ranges::count(color, std::optional<double>()) != 0)
        operands.target = exec::read_texel(target, offset);
    for (std::size_t i = 0; i < 4; ++i) {
        operands.source[i] = fit(color[i].value_or(1));
        operands.second[i] = fit(second[i].value_or(1));
    }
    Texel result{};
    for (std::size_t i = 0; i < 4; ++i)
        result[i] = !color[i] ? operands.target[i]
                    : blends  ? operands.blend(i < 3 ? state.color_blend : state.alpha_blend, i)
                              : operands.source[i];
    exec::write_texel(target, offset, result);
    if (!target.memory.undefined.empty()) mark_undefined(target, offset, color, blends);
}

void resolve(const workload::RasterState& state, const exec::Descriptor& from, const exec::Descriptor& to) {
    const std::uint32_t samples = is_integer(from.image) ? 1 : state.samples;
    for (std::uint32_t y = 0; y < state.height; ++y) {
        for (std::uint32_t x = 0; x < state.width; ++x) {
            const std::size_t place = offset_of(to.image, {x, y, 0});
            Texel mean{};
            for (std::uint32_t sample = 0; sample < samples; ++sample) {
                const std::size_t offset = offset_of(from.image, {x, y, sample});
                const Texel texel = exec::read_texel(from, offset);
                for (std::size_t i = 0; i < 4; ++i) mean[i] += texel[i] / samples;
                if (from.memory.undefined.empty() || to.memory.undefined.empty()) continue;
                for (std::size_t i = 0; i < to.image.texel_size(); ++i) {
                    std::uint8_t& mark = to.memory.undefined[place + i];
                    mark = from.memory.undefined[offset + i] != 0 || (sample > 0 && mark != 0) ? 1 : 0;
                }
            }
            exec::write_texel(to, place, mean);
        }
    }
}

}  // namespace whittle::raster
