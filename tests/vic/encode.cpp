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
        surface(config.output, config.transposes);
        matrix(config.matrix);
        for (const Rect& each : config.clear_rects) each.empty() ? ignored(64) : rect(each, 14, 1);
        for (const std::optional<SlotConfig>& each : config.slots) {
            put(each ? 1 : 0, 1);
            each ? slot(*each, !config.alpha && config.alpha_from == AlphaFrom::Blending)
                 : ignored(176 * 8 - 1);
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
    template <typename Enum>
    void choice(Enum value, int width) {
        put(static_cast<std::int64_t>(value), width);
    }

    void rect(const Rect& rect, int width, int pixel) {
        for (const int side : {rect.left, rect.right - pixel, rect.top, rect.bottom - pixel}) {
            put(side, width);
            ignored(2);
        }
    }

    void output(const Config& config) {
        const bool names_slot = config.alpha_from == AlphaFrom::Slot;
        put(config.alpha                             ? (*config.alpha == kFull ? 0 : 1)
            : names_slot                             ? 3 + any() % 2 * 2
            : config.alpha_from == AlphaFrom::Output ? 2
                                                     : 4,
            3);
        names_slot ? choice(config.alpha_slot, 3) : ignored(3);
        for (const std::size_t channel : {3U, 0U, 1U, 2U}) put(config.background[channel], 10);
        put(0, 2);  // regamma
        for (const bool turns : {config.flips[0], config.flips[1], config.transposes}) put(turns, 1);
        ignored(1 + 12);
        rect(config.target, 14, 1);
    }

    void surface(const SurfaceConfig& config, bool is_transposed) {
        put(config.format->code, 7);
        for (const Siting siting : config.sitings) choice(siting, 2);
        put(config.block_gobs != 0 ? 1 : 0, 4);
        config.block_gobs != 0 ? put(std::countr_zero(config.block_gobs), 4) : ignored(4);
        ignored(3 + 10);
        put((is_transposed ? config.height : config.width) - 1, 14);
        put((is_transposed ? config.width : config.height) - 1, 14);
        ignored(4);
        for (const std::uint32_t plane : {0U, 1U}) {
            const std::uint32_t halved = config.format->fields[plane].shift_x;
            if (is_transposed) ignored(14);
            put(std::max(config.padded_widths[plane], (config.width + halved) >> halved) - 1, 14);
            ignored(is_transposed ? 4 : 14 + 4);  // the padded height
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

    void slot(const SlotConfig& config, bool is_composited) {
        const Paint& paint = config.paint;
        const Scan& scan = config.scan;
        const bool is_bobbed_frame = scan.kind == Scan::kInterlaced && !scan.weaves[0];
        put(0, 2);   // no noise is removed
        ignored(3);  // motion
        for (const bool is_top : scan.is_top) is_bobbed_frame ? put(is_top, 1) : ignored(1);
        ignored(1);
        scan.kind == Scan::kField ? put(scan.has_previous, 1) : ignored(1);
        ignored(6);
        const bool is_mixed = scan.kind == Scan::kField && scan.is_top[0] != scan.is_top[1];
        const std::uint32_t frame =
            scan.kind != Scan::kField ? std::uint32_t{scan.kind} : (is_mixed ? 10U : 3U) + !scan.is_top[0];
        put(frame + any() % 2 * (is_mixed ? 2 : 5), 4);  // or as a subpicture
        for (const Filter filter : {config.filters[1], config.filters[0]})
            put(filter == Filter::Bicubic ? 2 + any() % 2 : static_cast<std::uint32_t>(filter), 2);
        put(0, 12);  // not panoramic
        ignored(22 + 6);
        put(0, 4 * 10);  // the noise and detail filters
        scan.kind == Scan::kProgressive ? ignored(4)
                                        : put(scan.weaves[1]    ? 0
                                              : scan.weaves[0]  ? 5
                                              : is_bobbed_frame ? 2
                                                                : 1 + any() % 4,
                                              4);
        ignored(3 + 11 + 4 + 2);
        put(paint.colours.low, 10);
        put(paint.colours.high, 10);
        ignored(3 + 9);
        const bool has_alpha = config.surface.format->has_alpha;
        put(!is_composited ? paint.opacity : paint.alpha.value_or(has_alpha ? any() % 1024 : kFull), 10);
        put(paint.alpha && (has_alpha || any() % 2 != 0) ? 1 : 0, 1);
        put(0, 3);  // stereo
        ignored(1);
        put(config.clear_mask, 8);
        put(0, 2);  // degamma
        ignored(1);
        put(0, 1);  // not compressed
        ignored(5 + 8 + 32 + 24);
        rect(config.source, 30, kOne);
        rect(config.destination, 14, 1);
        ignored(32 + 32);

        surface(config.surface, false);
        key(config.key);
        matrix(paint.colours.matrix);
        matrix({});
        is_composited ? factors(paint) : ignored(48);
        ignored(4 * 4 + 2 + 4 * 10 + 2);
        put(0, 4 + 4);  // overrides and masks
        ignored(12);
    }

    void key(const std::optional<LumaKey>& key) {
        if (key) {
            for (std::size_t i = 0; i < 3; ++i) put(key->row[i], 20);
            put(key->shift, 4);
            put(key->row[3], 20);
            put(key->low, 10);
            put(key->high, 10);
        } else {
            ignored(20 * 3 + 4 + 20 + 10 + 10);
        }
        put(key ? 1 : 0, 1);
        ignored(2 + 21);
    }

    void factors(const Paint& paint) {
        const bool replaces = paint.blend == Blend::Replace;
        const bool is_blank = replaces && any() % 2 == 0;
        const Factors copy{Factors::Source::K1, Factors::Below::Zero, Factors::SourceAlpha::K1,
                           Factors::BelowAlpha::Zero};
        const Factors all = is_blank ? Factors{} : replaces ? copy : paint.all_factors();
        put(is_blank ? 0 : replaces ? kFull : paint.opacity, 10);
        ignored(6);
        is_blank || paint.blend == Blend::Factors ? put(paint.k2, 10) : ignored(10);
        ignored(6);
        const auto factor = [&](auto value) {
            choice(value, 3);
            ignored(1);
        };
        factor(all.source);
        factor(all.below);
        factor(all.source_alpha);
        factor(all.below_alpha);
    }

    std::mt19937* noise_;
    ConfigBytes bytes_{};
    std::size_t at_ = 0;
};

}  // namespace

ConfigBytes encode(const Config& config, std::mt19937* noise) { return Writer(noise).write(config); }

}  // namespace whittle::vic
