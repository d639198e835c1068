// Writes the configuration struct field after field, by the widths in the public header. The parser goes by
// bit positions instead, so each checks the other.
#include "cases.hpp"

#include <bit>
#include <stdexcept>

namespace whittle::vic {
namespace {

class Writer {
public:
    explicit Writer(std::mt19937* noise) : noise_(noise) {}

    ConfigBytes write(const Config& config) {
        ignored(128);  // the pipe's configuration
        output(config);
        surface(config.output);
        matrix(config.matrix);
        ignored(4 * 128);  // clear rectangles
        for (const std::optional<SlotConfig>& each : config.slots) {
            put(each ? 1 : 0, 1);
            each ? slot(*each, config.alpha || !config.output.format->has_alpha) : ignored(176 * 8 - 1);
        }
        if (at_ != bytes_.size() * 8) throw std::logic_error("the fields do not fill the struct");
        return bytes_;
    }

private:
    void put(std::int64_t value, int width) {
        for (int i = 0; i < width; ++i, ++at_)
            bytes_.at(at_ / 8) |= static_cast<std::uint8_t>((value >> i & 1) << at_ % 8);
    }
    std::uint32_t any() { return noise_ ? static_cast<std::uint32_t>((*noise_)()) : 0; }
    void ignored(int width) {
        for (; width > 0; width -= 32) put(any(), std::min(width, 32));
    }
    void level(std::uint32_t value) { put(value * 4 + any() % 4, 10); }

    void rect(const Rect& rect, int width, int pixel) {
        for (const int side : {rect.left, rect.right - pixel, rect.top, rect.bottom - pixel}) {
            put(side, width);
            ignored(2);
        }
    }

    void output(const Config& config) {
        put(!config.alpha ? 4 : *config.alpha == 255 ? 0 : 1, 3);
        ignored(3);
        for (const std::size_t channel : {3U, 0U, 1U, 2U}) level(config.background[channel]);
        put(0, 2 + 1 + 1 + 1);  // regamma, flips, transposition
        ignored(1 + 12);
        rect(config.target, 14, 1);
    }

    void surface(const SurfaceConfig& config) {
        put(config.format->code, 7);
        ignored(2 + 2);  // the place of chroma
        put(config.block_gobs != 0 ? 1 : 0, 4);
        config.block_gobs != 0 ? put(std::countr_zero(config.block_gobs), 4) : ignored(4);
        ignored(3 + 10);
        put(config.width - 1, 14);
        put(config.height - 1, 14);
        ignored(4);
        for (const std::uint32_t halved : {0U, 1U}) {
            put(std::max(config.padded_widths[halved], (config.width + halved) >> halved) - 1, 14);
            ignored(14 + 4);  // the padded height
        }
    }

    void matrix(const Matrix& matrix) {
        const bool is_on = matrix != Matrix{} || any() % 2 != 0;
        for (std::size_t column = 0; column < 4; ++column) {
            for (const auto& row : matrix.rows) is_on ? put(row[column], 20) : ignored(20);
            column == 0 && is_on ? put(matrix.shift, 4) : ignored(column == 1 ? 3 : 4);
            if (column == 1) put(is_on ? 1 : 0, 1);
        }
    }

    void slot(const SlotConfig& config, bool fills_alpha) {
        const Paint& paint = config.paint;
        put(0, 2);       // no noise is removed
        ignored(5 + 8);  // motion and fields
        put(0, 4);       // progressive
        for (const Filter filter : {config.filters[1], config.filters[0]})
            put(filter == Filter::Bicubic ? 2 + any() % 2 : static_cast<std::uint32_t>(filter), 2);
        put(0, 12);  // not panoramic
        ignored(22 + 6);
        put(0, 4 * 10);  // the noise and detail filters
        ignored(4 + 3 + 11 + 4 + 2);
        put(paint.colours.low, 10);
        put(paint.colours.high, 10);
        ignored(3 + 9);
        level(paint.alpha.value_or(config.surface.format->has_alpha ? any() % 256 : 255));
        put(paint.alpha && (config.surface.format->has_alpha || any() % 2 != 0) ? 1 : 0, 1);
        put(0, 3);  // stereo
        ignored(1);
        put(0, 8 + 2);  // clear rectangles, degamma
        ignored(1);
        put(0, 1);  // not compressed
        ignored(5 + 8 + 32 + 24);
        rect(config.source, 30, kOne);
        rect(config.destination, 14, 1);
        ignored(32 + 32);

        surface(config.surface);
        ignored(20 * 3 + 4 + 20 + 10 + 10);  // the luma key, which is off
        put(0, 1);
        ignored(2 + 21);
        matrix(paint.colours.matrix);
        matrix({});
        blending(paint, fills_alpha);
    }

    void blending(const Paint& paint, bool fills_alpha) {
        const bool replaces = paint.blend == Blend::Replace;
        const bool is_blank = replaces && any() % 2 == 0;
        level(is_blank ? 0 : replaces ? 255 : paint.opacity);
        const auto if_composed = [&](std::uint32_t value, int width) {
            fills_alpha ? ignored(width) : put(value, width);
        };
        ignored(6);
        is_blank ? if_composed(0, 10) : ignored(10);  // K2
        ignored(6);
        put(paint.blend == Blend::Over ? 3 : 0, 3);
        ignored(1);
        put(is_blank ? 0 : replaces ? 5 : 4, 3);
        ignored(1);
        if_composed(0, 3);
        ignored(1);
        if_composed(is_blank ? 0 : replaces ? 2 : 1, 3);
        ignored(1 + 4 * 4 + 2 + 4 * 10 + 2);
        put(0, 4 + 4);  // overrides and masks
        ignored(12);
    }

    std::mt19937* noise_;
    ConfigBytes bytes_{};
    std::size_t at_ = 0;
};

}  // namespace

ConfigBytes encode(const Config& config, std::mt19937* noise) { return Writer(noise).write(config); }

}  // namespace whittle::vic
