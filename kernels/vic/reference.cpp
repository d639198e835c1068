#include "vic/reference.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

/// Where a byte of the word of pixel (x, y) is. With planes, there are three.
std::uint64_t address(const Image& image, std::int32_t column, std::int32_t row, std::uint32_t byte) {
    const auto x = static_cast<std::uint64_t>(column);
    const auto y = static_cast<std::uint64_t>(row);
    if (!image.format->is_yuv()) return image.planes[0].address(x * 4 + byte, y);
    if (byte == 1) return image.planes[0].address(x, y);
    if (image.format->planes == 2) return image.planes[1].address(x / 2 * 2 + byte / 2, y / 2);
    return image.planes[1 + byte / 2].address(x / 2, y / 2);
}

Pixel sample(const Slot& slot, const std::uint8_t* sources, std::int32_t x, std::int32_t y) {
    const auto& [across, down] = slot.axes;
    const Taps columns = taps_at(across, x);
    const Taps rows = taps_at(down, y);
    Pixel pixel{};
    for (std::size_t c = 0; c < (slot.image.format->has_alpha ? 4 : 3); ++c) {
        std::int32_t sum = 1 << 15;
        for (std::int32_t j = 0; j < rows.count; ++j) {
            for (std::int32_t i = 0; i < columns.count; ++i) {
                const std::uint64_t at =
                    address(slot.image, std::clamp(columns.first + i, across.first, across.last),
                            std::clamp(rows.first + j, down.first, down.last), slot.image.format->bytes[c]);
                sum += columns.weights[i] * rows.weights[j] * sources[at];
            }
        }
        pixel[c] = static_cast<std::uint32_t>(std::clamp(sum >> 16, 0, 255));
    }
    pixel[kAlpha] = slot.paint.alpha.value_or(pixel[kAlpha]);
    return pixel;
}

Pixel blend(const Paint& paint, const Pixel& below, Pixel above) {
    if (paint.blend == Blend::Replace) return above;
    const std::uint32_t cover = (above[kAlpha] * paint.opacity + 127) / 255;
    const std::uint32_t factor = paint.blend == Blend::Over ? cover : paint.opacity;
    if (paint.blend == Blend::Over) above[kAlpha] = 255;
    for (std::size_t c = 0; c < 4; ++c)
        above[c] = std::min((above[c] * factor + below[c] * (255 - cover) + 127) / 255, 255U);
    return above;
}

Pixel compose_pixel(const Job& job, const std::uint8_t* sources, std::int32_t x, std::int32_t y) {
    Pixel pixel = job.background;
    for (const Slot& slot : job.slots()) {
        if (slot.shown.contains(x, y))
            pixel = blend(slot.paint, pixel, convert(slot.paint.colours, sample(slot, sources, x, y)));
    }
    pixel[kAlpha] = job.alpha.value_or(pixel[kAlpha]);
    return convert(job.colours, pixel);
}

/// Two by two pixels from an even place. One outside the target counts as its neighbour inside.
void compose_quad(const Job& job, const std::uint8_t* sources, std::int32_t left, std::int32_t top,
                  std::uint8_t* output) {
    const Format& format = *job.output.format;
    const auto store = [&](std::int32_t x, std::int32_t y, std::size_t channel, std::uint32_t value) {
        output[address(job.output, x, y, format.bytes[channel])] = static_cast<std::uint8_t>(value);
    };
    Pixel sums{};
    for (std::int32_t i = 0; i < 4; ++i) {
        const std::int32_t x = std::clamp(left + i % 2, job.target.left, job.target.right - 1);
        const std::int32_t y = std::clamp(top + i / 2, job.target.top, job.target.bottom - 1);
        const Pixel pixel = compose_pixel(job, sources, x, y);
        for (std::size_t c = 0; c < 4; ++c) {
            sums[c] += pixel[c];
            if (c == 0 || !format.is_yuv()) store(x, y, c, pixel[c]);
        }
    }
    for (std::size_t c = 1; c < 3 && format.is_yuv(); ++c) store(left, top, c, (sums[c] + 2) / 4);
}

}  // namespace

Pixel convert(const Colours& colours, const Pixel& pixel) {
    Pixel converted = pixel;
    for (std::size_t c = 0; c < 3; ++c) {
        const std::array<std::int32_t, 4>& row = colours.matrix.rows[c];
        std::int64_t sum = 0;
        for (std::size_t i = 0; i < 3; ++i) sum += std::int64_t{row[i]} * (pixel[i] << 2);
        const auto level = static_cast<std::int32_t>(((sum >> colours.matrix.shift) + row[3]) >> 8);
        converted[c] = static_cast<std::uint32_t>(std::min(std::max(level, colours.low), colours.high) >> 2);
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

void compose_reference(const Job& job, const std::uint8_t* sources, std::uint8_t* output) {
    for (std::int32_t y = job.target.top & ~1; y < job.target.bottom; y += 2) {
        for (std::int32_t x = job.target.left & ~1; x < job.target.right; x += 2)
            compose_quad(job, sources, x, y, output);
    }
}

}  // namespace whittle::vic
