#include "vic/config.hpp"

#include "vic/layout.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

using namespace layout;
using kernels::failed;
using kernels::invalid;
using kernels::kDone;
using kernels::unimplemented;

/// A part of the struct.
class Part {
public:
    explicit Part(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

    Part at(std::size_t offset) const { return Part(bytes_.subspan(offset)); }

    std::uint32_t get(Place place) const {
        std::uint64_t bits = 0;
        for (std::size_t i = (place.bit + place.width + 7) / 8; i-- > place.bit / 8;)
            bits = bits << 8 | bytes_[i];
        return static_cast<std::uint32_t>(bits >> place.bit % 8 & ((std::uint64_t{1} << place.width) - 1));
    }
    std::int32_t number(Place place) const { return static_cast<std::int32_t>(get(place)); }
    std::int32_t coefficient(Place place) const { return (number(place) ^ 0x80000) - 0x80000; }
    bool has(Place place) const { return get(place) != 0; }

    Rect rect(Place place, std::int32_t pixel) const {
        const auto side = [&](std::size_t i) { return number(place.side(i)); };
        return {side(0), side(2), side(1) + pixel, side(3) + pixel};
    }

private:
    std::span<const std::uint8_t> bytes_;
};

Matrix read_matrix(Part part) {
    Matrix matrix;
    if (!part.has(kMatrixEnable)) return matrix;
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t column = 0; column < 4; ++column)
            matrix.rows[row][column] = part.coefficient(coefficient(row, column));
    }
    matrix.shift = part.get(kShift);
    return matrix;
}

std::optional<LumaKey> read_key(Part part) {
    if (!part.has(kKeyEnable)) return std::nullopt;
    LumaKey key{{}, part.get(kShift), part.number(kKeyLow), part.number(kKeyHigh)};
    for (std::size_t i = 0; i < 4; ++i) key.row[i] = part.coefficient(key_coefficient(i));
    return key;
}

whittle_result read_surface(Part part, bool is_transposed, SurfaceConfig& surface) {
    constexpr std::uint32_t kLastFormat = 74;
    const Format* format = format_numbered(part.get(kFormat));
    if (!format) {
        return part.get(kFormat) <= kLastFormat ? unimplemented("a pixel format is not implemented")
                                                : invalid("a pixel format is unknown");
    }
    const std::uint32_t kind = part.get(kBlockKind);
    if (kind > 1) return invalid("a surface is neither pitch nor block-linear");
    const std::size_t across = is_transposed ? 1 : 0;
    const auto side = [&](std::size_t size, std::size_t axis) {
        return part.get(surface_side(size, axis)) + 1;
    };
    const auto siting = [&](std::size_t axis) {
        const std::uint32_t number = part.get(kSiting.item(axis, 2));
        return number == 3 ? Siting::Centre : static_cast<Siting>(number);
    };
    surface = {format,
               side(0, across),
               side(0, 1 - across),
               kind << part.get(kBlockHeight),
               {side(1, across), side(2, across)},
               {siting(0), siting(1)}};
    return kDone;
}

/// The factors count only in the composited mode.
whittle_result read_blending(Part slot, bool is_composited, const Format& format, Paint& paint) {
    const Part part = slot.at(kBlending);
    if (part.has(kOverrides)) return unimplemented("channel overrides and masks are not implemented");
    const bool is_constant = slot.has(kConstantAlpha);
    if (!is_composited) {
        if (is_constant) paint.alpha = kFull;
        paint.blend = Blend::Over;
        paint.opacity = slot.get(kPlanarAlpha);
        return kDone;
    }
    if (is_constant || !format.has_alpha) paint.alpha = slot.get(kPlanarAlpha);
    const auto factor = [&](std::size_t i) { return part.get(kFactor.item(i, 4)); };
    if (factor(0) > 4 || factor(1) > 6 || factor(2) > 3 || factor(3) > 3)
        return invalid("a blend factor is unknown");
    paint.factors = {static_cast<Factors::Source>(factor(0)), static_cast<Factors::Below>(factor(1)),
                     static_cast<Factors::SourceAlpha>(factor(2)),
                     static_cast<Factors::BelowAlpha>(factor(3))};
    // Factors that are left 0 mean a copy.
    if (paint.factors == Factors{} && !part.has(kK1)) return kDone;
    paint.blend = Blend::Factors;
    paint.opacity = part.get(kK1);
    paint.k2 = part.get(kK2);
    return kDone;
}

whittle_result read_scan(Part part, Scan& scan) {
    enum Frame : std::uint32_t { kProgressive, kTopFirst, kBottomFirst, kTop, kBottom, kTopLuma, kTopChroma };
    // A subpicture is read as any other picture.
    constexpr Frame kFrames[] = {kProgressive, kTopFirst,  kBottomFirst, kTop,      kBottom,
                                 kProgressive, kTopFirst,  kBottomFirst, kTop,      kBottom,
                                 kTopLuma,     kTopChroma, kTopLuma,     kTopChroma};
    if (part.get(kFrameFormat) >= std::size(kFrames)) return invalid("a frame format is unknown");
    const Frame frame = kFrames[part.get(kFrameFormat)];
    if (frame == kProgressive) return kDone;
    const std::uint32_t mode = part.get(kDeinterlace);
    if (mode > kWeaveLumaBobChroma) return invalid("a deinterlacing mode is unknown");
    scan = {frame < kTop ? Scan::kInterlaced : Scan::kField,
            {frame == kTop || frame == kTopLuma, frame == kTop || frame == kTopChroma},
            {mode == kWeave || mode == kWeaveLumaBobChroma, mode == kWeave},
            part.has(kPreviousField)};
    for (std::size_t i = 0; i < 2 && scan.kind == Scan::kInterlaced && mode == kBob; ++i)
        scan.is_top[i] = part.has(kIsEven.item(i, 1)) != (frame == kBottomFirst);
    return kDone;
}

whittle_result read_slot(Part part, bool is_composited, SlotConfig& slot) {
    if (part.has(kDenoise) || part.has(kLumaFilters) || part.has(kChromaFilters))
        return unimplemented("the noise and detail filters are not implemented");
    if (part.has(kPanoramic)) return unimplemented("panoramic scaling is not implemented");
    if (part.has(kStereo)) return unimplemented("stereo interleaving is not implemented");
    if (part.has(kDegamma)) return unimplemented("degamma is not implemented");
    if (part.has(kCompressed)) return unimplemented("compressed surfaces are not implemented");
    if (read_matrix(part.at(kGamutMatrix)) != Matrix{})
        return unimplemented("gamut matrices are not implemented");
    whittle_result result = read_surface(part.at(kSurface), false, slot.surface);
    if (!failed(result)) result = read_scan(part, slot.scan);
    if (failed(result)) return result;

    const auto filter = [&](Place place) { return static_cast<Filter>(std::min(part.get(place), 2U)); };
    slot.filters = {filter(kFilterX), filter(kFilterY)};
    slot.source = part.rect(kSource, kOne);
    slot.destination = part.rect(kDestinationRect, 1);
    slot.clear_mask = part.get(kClearMask);
    slot.key = read_key(part.at(kLumaKey));
    slot.paint.colours = {read_matrix(part.at(kColourMatrix)), part.number(kClampLow),
                          part.number(kClampHigh)};
    return read_blending(part, is_composited, *slot.surface.format, slot.paint);
}

whittle_result read_alpha_fill(Part part, Config& config) {
    switch (part.get(kAlphaMode)) {
    case kOpaque: config.alpha = kFull; break;
    case kFromBackground: config.alpha = config.background[kAlpha]; break;
    case kDestination: config.alpha_from = AlphaFrom::Output; break;
    case kComposited: break;
    case kStream:
    case kSourceAlpha:
        config.alpha_slot = part.get(kAlphaSlot);
        config.alpha_from = config.slots[config.alpha_slot] ? AlphaFrom::Slot : AlphaFrom::Output;
        break;
    default: return invalid("the alpha fill mode is unknown");
    }
    return kDone;
}

}  // namespace

whittle_result parse(std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE> bytes, Config& config) {
    const Part all(bytes);
    const Part output = all.at(kOutput);
    config = {};
    if (output.has(kRegamma)) return unimplemented("regamma is not implemented");
    config.flips = {output.has(kFlipX), output.has(kFlipY)};
    config.transposes = output.has(kTranspose);
    if (const whittle_result result = read_surface(all.at(kOutputSurface), config.transposes, config.output);
        failed(result))
        return result;
    config.target = output.rect(kTarget, 1);
    for (std::size_t c = 0; c < 4; ++c) config.background[c] = output.get(kBackground.item((c + 1) % 4, 10));
    config.matrix = read_matrix(all.at(kOutputMatrix));
    for (std::size_t i = 0; i < config.clear_rects.size(); ++i)
        config.clear_rects[i] = all.at(kClearRects).rect(kClearRect.item(i, 64), 1);
    for (std::size_t i = 0; i < config.slots.size(); ++i) {
        const Part slot = all.at(kSlots + i * kSlotSize);
        if (!slot.has(kEnable)) continue;
        const whittle_result result =
            read_slot(slot, output.get(kAlphaMode) == kComposited, config.slots[i].emplace());
        if (failed(result)) return result;
    }
    return read_alpha_fill(output, config);
}

}  // namespace whittle::vic
