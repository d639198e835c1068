#include "vic/config.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::invalid;
using kernels::kDone;
using kernels::unimplemented;

// Where the parts start, in bytes: of the struct, and of a slot.
constexpr std::size_t kOutput = 16, kOutputSurface = 32, kOutputMatrix = 48, kSlots = 144, kSlotSize = 176;
constexpr std::size_t kSurface = 64, kLumaKey = 80, kColourMatrix = 96, kGamutMatrix = 128, kBlending = 160;

/// A part of the struct. Its fields are given by their first bit and their width.
class Part {
public:
    explicit Part(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

    Part at(std::size_t offset) const { return Part(bytes_.subspan(offset)); }

    std::uint32_t get(std::size_t bit, std::size_t width) const {
        std::uint64_t bits = 0;
        for (std::size_t i = (bit + width + 7) / 8; i-- > bit / 8;) bits = bits << 8 | bytes_[i];
        return static_cast<std::uint32_t>(bits >> bit % 8 & ((std::uint64_t{1} << width) - 1));
    }
    std::int32_t number(std::size_t bit, std::size_t width) const {
        return static_cast<std::int32_t>(get(bit, width));
    }
    bool has(std::size_t bit, std::size_t width = 1) const { return get(bit, width) != 0; }
    /// A 10-bit level, in 8 bits.
    std::uint32_t level(std::size_t bit) const { return get(bit, 10) >> 2; }

    /// Left, right, top and bottom, each with two spare bits. Right and bottom name the last pixel.
    Rect rect(std::size_t bit, std::size_t width, std::int32_t pixel) const {
        const auto side = [&](std::size_t i) { return number(bit + i * (width + 2), width); };
        return {side(0), side(2), side(1) + pixel, side(3) + pixel};
    }

private:
    std::span<const std::uint8_t> bytes_;
};

constexpr std::size_t kMatrixEnable = 127;

Matrix read_matrix(Part part) {
    Matrix matrix;
    if (!part.has(kMatrixEnable)) return matrix;
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t column = 0; column < 4; ++column)
            matrix.rows[row][column] = (part.number(column * 64 + row * 20, 20) ^ 0x80000) - 0x80000;
    }
    matrix.shift = part.get(60, 4);
    return matrix;
}

whittle_result read_surface(Part part, SurfaceConfig& surface) {
    const Format* format = std::ranges::find(kFormats, part.get(0, 7), &Format::code);
    if (format == std::end(kFormats)) return invalid("a pixel format is unknown");
    const std::uint32_t kind = part.get(11, 4);
    if (kind > 1) return invalid("a surface is neither pitch nor block-linear");
    surface = {format,
               part.get(32, 14) + 1,
               part.get(46, 14) + 1,
               kind << part.get(15, 4),
               {part.get(64, 14) + 1, part.get(96, 14) + 1}};
    return kDone;
}

whittle_result read_blending(Part part, Paint& paint) {
    constexpr std::uint32_t kSourceK1 = 0, kSourceK1TimesAlpha = 3;
    constexpr std::uint32_t kBelowK1 = 0, kBelowRest = 4, kBelowZero = 5;
    if (part.has(108, 8)) return unimplemented("channel overrides and masks are not implemented");
    const std::uint32_t source = part.get(32, 3);
    const std::uint32_t below = part.get(36, 3);
    const std::uint32_t k1 = part.level(0);
    // Drivers that want a copy leave the whole part 0.
    if (source == kSourceK1 && ((below == kBelowK1 && k1 == 0) || (below == kBelowZero && k1 == 255)))
        return kDone;
    if (below != kBelowRest || (source != kSourceK1 && source != kSourceK1TimesAlpha))
        return unimplemented("a slot's pair of blend factors is not implemented");
    paint.blend = source == kSourceK1 ? Blend::Premultiplied : Blend::Over;
    paint.opacity = k1;
    return kDone;
}

/// Whether its alpha factors ask for the alpha that its colour factors make.
bool has_plain_alpha(Part part, const Paint& paint) {
    constexpr std::uint32_t kSourceK1 = 0;
    constexpr std::uint32_t kBelowK2 = 0, kBelowRest = 1, kBelowZero = 2;
    if (part.get(40, 3) != kSourceK1) return false;
    const std::uint32_t below = part.get(44, 3);
    if (paint.blend != Blend::Replace) return below == kBelowRest;
    return (below == kBelowK2 && part.level(16) == 0) || (below == kBelowZero && part.level(0) == 255);
}

whittle_result read_slot(Part part, SlotConfig& slot) {
    if (part.has(1, 2) || part.has(64, 20) || part.has(84, 20))
        return unimplemented("the noise and detail filters are not implemented");
    if (part.has(16, 4)) return unimplemented("fields and subpictures are not implemented");
    if (part.has(24, 12)) return unimplemented("panoramic scaling is not implemented");
    if (part.has(171, 3)) return unimplemented("stereo interleaving is not implemented");
    if (part.has(175, 8)) return unimplemented("clear rectangles are not implemented");
    if (part.has(183, 2)) return unimplemented("degamma is not implemented");
    if (part.has(186)) return unimplemented("compressed surfaces are not implemented");
    if (part.at(kLumaKey).has(104)) return unimplemented("luma keys are not implemented");
    if (read_matrix(part.at(kGamutMatrix)) != Matrix{})
        return unimplemented("gamut matrices are not implemented");
    if (const whittle_result result = read_surface(part.at(kSurface), slot.surface); failed(result))
        return result;

    const auto filter = [&](std::size_t bit) { return static_cast<Filter>(std::min(part.get(bit, 2), 2U)); };
    slot.filters = {filter(22), filter(20)};
    slot.source = part.rect(256, 30, kOne);
    slot.destination = part.rect(384, 14, 1);
    slot.paint.colours = {read_matrix(part.at(kColourMatrix)), part.number(128, 10), part.number(138, 10)};
    if (part.has(170) || !slot.surface.format->has_alpha) slot.paint.alpha = part.level(160);
    return read_blending(part.at(kBlending), slot.paint);
}

whittle_result read_alpha_fill(Part part, bool is_alpha_plain, Config& config) {
    enum Mode : std::uint32_t { kOpaque, kBackground, kDestination, kStream, kComposited, kSourceAlpha };
    const std::uint32_t mode = part.get(0, 3);
    if (mode == kOpaque || !config.output.format->has_alpha) {
        config.alpha = 255;
    } else if (mode == kBackground) {
        config.alpha = config.background[kAlpha];
    } else if (mode == kStream || mode == kSourceAlpha) {
        const std::optional<SlotConfig>& named = config.slots[part.get(3, 3)];
        const auto count = std::ranges::count_if(config.slots, [](const auto& slot) { return !!slot; });
        if (!named || count != 1 || named->paint.blend != Blend::Replace)
            return unimplemented(
                "alpha from one slot is implemented only for a lone slot that does not blend");
    } else if (mode != kComposited) {
        return unimplemented("the alpha fill mode is not implemented");
    } else if (!is_alpha_plain) {
        return unimplemented("a slot's pair of alpha factors is not implemented");
    }
    return kDone;
}

}  // namespace

whittle_result parse(std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE> bytes, Config& config) {
    static_assert(kSlots + WHITTLE_VIC_SLOTS * kSlotSize == WHITTLE_VIC_CONFIG_SIZE);
    const Part all(bytes);
    const Part output = all.at(kOutput);
    config = {};
    if (output.has(46, 2)) return unimplemented("regamma is not implemented");
    if (output.has(48, 3)) return unimplemented("flips and transposition are not implemented");
    if (const whittle_result result = read_surface(all.at(kOutputSurface), config.output); failed(result))
        return result;
    config.target = output.rect(64, 14, 1);
    config.background = {output.level(16), output.level(26), output.level(36), output.level(6)};
    config.matrix = read_matrix(all.at(kOutputMatrix));
    bool is_alpha_plain = true;
    for (std::size_t i = 0; i < config.slots.size(); ++i) {
        const Part slot = all.at(kSlots + i * kSlotSize);
        if (!slot.has(0)) continue;
        SlotConfig& added = config.slots[i].emplace();
        if (const whittle_result result = read_slot(slot, added); failed(result)) return result;
        is_alpha_plain &= has_plain_alpha(slot.at(kBlending), added.paint);
    }
    return read_alpha_fill(output, is_alpha_plain, config);
}

}  // namespace whittle::vic
