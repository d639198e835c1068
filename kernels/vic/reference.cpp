#include "vic/reference.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

/// A matrix's row, or a key's, on 10-bit levels.
std::int32_t level_of(const std::array<std::int32_t, 4>& row, std::uint32_t shift, const Pixel& pixel,
                      std::uint32_t depth) {
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < 3; ++i) sum += std::int64_t{row[i]} * (pixel[i] << (10 - depth));
    return static_cast<std::int32_t>(((sum >> shift) + row[3]) >> 8);
}

/// At the depth of the slot's format.
Pixel sample(const Job& job, const Slot& slot, std::int32_t x, std::int32_t y) {
    Pixel pixel{};
    for (std::size_t c = 0; c < 4; ++c) {
        const bool is_chroma = c == 1 || c == 2;
        const Axis across = is_chroma ? slot.axes[0].for_chroma() : slot.axes[0];
        const Axis down = is_chroma ? slot.axes[1].for_chroma() : slot.axes[1];
        const Taps columns = taps_at(across, x);
        const Taps rows = taps_at(down, y);
        std::int32_t sum = 1 << 15;
        for (std::int32_t j = 0; j < rows.count; ++j) {
            for (std::int32_t i = 0; i < columns.count; ++i) {
                auto u = static_cast<std::uint32_t>(std::clamp(columns.first + i, across.first, across.last));
                auto v = static_cast<std::uint32_t>(std::clamp(rows.first + j, down.first, down.last));
                if (job.is_transposed) std::swap(u, v);
                sum += columns.weights[i] * rows.weights[j] *
                       static_cast<std::int32_t>(read_channel(slot.image, c, u, v));
            }
        }
        pixel[c] = static_cast<std::uint32_t>(std::clamp(sum >> 16, 0, (1 << slot.image.format->depth) - 1));
    }
    return pixel;
}

Pixel blend(const Paint& paint, std::uint32_t full, const Pixel& below, Pixel above) {
    if (paint.blend == Blend::Replace) return above;
    const auto divided = [&](std::uint32_t sum) { return std::min((sum + full / 2) / full, full); };
    const std::uint32_t k1 = paint.opacity, k2 = paint.k2;
    const std::uint32_t src = divided(above[kAlpha] * k1), dst = divided(below[kAlpha] * k1);
    const Factors factors = paint.all_factors();
    const auto pick = [](auto choice, std::initializer_list<std::uint32_t> values) {
        return values.begin()[static_cast<std::size_t>(choice)];
    };
    const std::uint32_t of_above = pick(factors.source, {k1, dst, full - dst, src, 0});
    const std::uint32_t of_below = pick(factors.below, {k1, k2, dst, full - dst, full - src, 0, full});
    for (std::size_t c = 0; c < 3; ++c) above[c] = divided(above[c] * of_above + below[c] * of_below);
    // Where the colours are weighed by K1 times alpha, alpha takes that same rounded product.
    const bool shares =
        factors.source == Factors::Source::K1Src && factors.source_alpha == Factors::SourceAlpha::K1;
    above[kAlpha] =
        divided((shares ? src * full : above[kAlpha] * pick(factors.source_alpha, {k1, k2, full - dst, 0})) +
                below[kAlpha] * pick(factors.below_alpha, {k2, full - src, 0, full}));
    return above;
}

Pixel compose_pixel(const Job& job, std::int32_t x, std::int32_t y) {
    Pixel pixel = job.background;
    std::uint32_t given_alpha = pixel[kAlpha];
    for (const Slot& slot : job.slots()) {
        if (!slot.shown.contains(x, y) || job.is_cleared(slot, x, y)) continue;
        const std::uint32_t depth = slot.image.format->depth;
        Pixel above = sample(job, slot, x, y);
        if (slot.key) {
            const std::int32_t luma =
                std::clamp(level_of(slot.key->row, slot.key->shift, above, depth), 0, 1023);
            if (luma >= slot.key->low && luma <= slot.key->high) continue;
        }
        const std::uint32_t alpha =
            (depth == 8 ? widened(above[kAlpha]) : above[kAlpha]) >> (10 - job.depth());
        if (slot.gives_alpha) given_alpha = alpha;
        above[kAlpha] = slot.paint.alpha.value_or(alpha);
        pixel = blend(slot.paint, job.full(), pixel, convert(slot.paint.colours, above, depth, job.depth()));
    }
    pixel[kAlpha] = job.alpha.value_or(job.alpha_from == AlphaFrom::Slot ? given_alpha : pixel[kAlpha]);
    return convert(job.colours, pixel, job.depth(), job.depth());
}

void write_channel(const Image& image, std::size_t channel, std::uint32_t x, std::uint32_t y,
                   std::uint32_t level) {
    const Field& field = image.format->fields[channel];
    const Plane& plane = image.planes[field.plane];
    std::uint8_t* byte =
        plane.written() + plane.address((x >> field.shift_x) * field.size, y >> field.shift_y);
    std::uint32_t bits = level >> (image.format->depth - field.bits) << field.bit;
    for (std::uint32_t mask = field.stored(); mask != 0; mask >>= 8, bits >>= 8, ++byte) {
        if ((mask & 255) != 0) *byte = static_cast<std::uint8_t>((*byte & ~mask) | bits);
    }
}

}  // namespace

std::uint32_t read_channel(const Image& image, std::size_t channel, std::uint32_t x, std::uint32_t y) {
    const Format& format = *image.format;
    if (!format.has(channel)) return format.absent(channel);
    const Field& field = format.fields[channel];
    const std::uint32_t row = y >> field.shift_y;
    const Plane& plane = image.holder(field.plane, row);
    const std::uint8_t* element =
        plane.bytes() + plane.address((x >> field.shift_x) * field.size, image.rows[field.plane](row));
    if (field.bits == 8) return element[field.bit / 8];
    std::uint32_t bits = 0;
    for (std::uint32_t i = 0; i < field.size; ++i) bits |= std::uint32_t{element[i]} << 8 * i;
    return (bits >> field.bit & field.mask()) * format.widening(field) >> 16;
}

void store_quad(const Job& job, std::int32_t left, std::int32_t top, const std::array<Pixel, 4>& quad) {
    for (std::size_t c = 0; c < 4; ++c) {
        const Field& field = job.output.format->fields[c];
        if (field.bits == 0 || (c == kAlpha && job.alpha_from == AlphaFrom::Output)) continue;
        for (std::int32_t i = 0; i < 4; ++i) {
            const std::int32_t x = left + i % 2, y = top + i / 2;
            if (!job.target.contains(x, y)) continue;
            std::uint32_t sum = 2;
            for (const std::int32_t down :
                 field.shift_y != 0 ? chroma_sources(job.sitings[1]) : std::array{i / 2, i / 2}) {
                for (const std::int32_t across :
                     field.shift_x != 0 ? chroma_sources(job.sitings[0]) : std::array{i % 2, i % 2})
                    sum += quad[static_cast<std::size_t>(down) * 2 + static_cast<std::size_t>(across)][c];
            }
            write_channel(job.output, c, static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y),
                          sum / 4);
        }
    }
}

Pixel convert(const Colours& colours, const Pixel& pixel, std::uint32_t from, std::uint32_t to) {
    Pixel converted = pixel;
    for (std::size_t c = 0; c < 3; ++c) {
        const std::int32_t level = level_of(colours.matrix.rows[c], colours.matrix.shift, pixel, from);
        converted[c] =
            static_cast<std::uint32_t>(std::min(std::max(level, colours.low), colours.high) >> (10 - to));
    }
    return converted;
}

Taps taps_at(const Axis& axis, std::int32_t output) {
    if (axis.filter == Filter::Nearest) return {axis.position(output) >> 16};
    const std::int32_t position = axis.position(output) - kOne / 2;
    const std::int32_t t = position >> 8 & 255;
    if (axis.filter == Filter::Bilinear) return {position >> 16, 2, {256 - t, t}};
    // Catmull-Rom. The second weight takes what rounding leaves.
    const auto weight = [t](std::int32_t cube, std::int32_t square, std::int32_t linear) {
        return (cube * t * t * t + square * 256 * t * t + linear * 65536 * t + 65536) >> 17;
    };
    const std::int32_t before = weight(-1, 2, -1), after = weight(-3, 4, 1), beyond = weight(1, -1, 0);
    return {(position >> 16) - 1, 4, {before, 256 - before - after - beyond, after, beyond}};
}

void compose_reference(const Job& job) {
    const Rect& target = job.target;
    for (std::int32_t top = target.top & ~1; top < target.bottom; top += 2) {
        for (std::int32_t left = target.left & ~1; left < target.right; left += 2) {
            std::array<Pixel, 4> quad;
            for (std::int32_t i = 0; Pixel & pixel : quad) {
                pixel = compose_pixel(job, std::clamp(left + i % 2, target.left, target.right - 1),
                                      std::clamp(top + i / 2, target.top, target.bottom - 1));
                ++i;
            }
            store_quad(job, left, top, quad);
        }
    }
}

}  // namespace whittle::vic
