// whittle_vic_build: from a scene to the configuration struct.
#include "vic/colour_space.hpp"
#include "vic/layout.hpp"

#include <bit>
#include <cstring>

namespace whittle::vic {
namespace {

using namespace layout;
using kernels::invalid;

constexpr std::uint32_t kLongest = kLongestSide;

class Builder {
public:
    explicit Builder(const whittle_vic_scene& scene) : scene_(scene) {}

    whittle_result build(void* config) {
        put(0, kDownsample, 4);
        put(0, kDownsample.item(1, 16), 4);
        if (const Format* format = put_surface(kOutputSurface, scene_.output, scene_.transpose != 0)) {
            put_output(*format);
            for (std::size_t i = 0; i < WHITTLE_VIC_SLOTS; ++i) {
                if (scene_.slots[i].picture.format != WHITTLE_VIC_NO_FORMAT)
                    put_slot(kSlots + i * kSlotSize, scene_.slots[i], *format);
            }
        }
        if (!kernels::failed(result_)) std::memcpy(config, bytes_.data(), bytes_.size());
        return result_;
    }

private:
    bool require(bool holds, const char* cause) {
        if (!holds && !kernels::failed(result_)) result_ = invalid(cause);
        return holds;
    }

    template <typename Number>
    void put(std::size_t part, Place place, Number number) {
        const auto bits = static_cast<std::uint32_t>(number);
        for (std::size_t i = 0, at = part * 8 + place.bit; i < place.width; ++i, ++at)
            bytes_[at / 8] |= static_cast<std::uint8_t>((bits >> i & 1) << at % 8);
    }

    void put_rect(std::size_t part, Place place, whittle_vic_rect rect, const whittle_vic_picture& whole,
                  std::uint32_t unit = 1) {
        if ((rect.x | rect.y | rect.width | rect.height) == 0) rect = {0, 0, whole.width, whole.height};
        require(rect.width != 0 && rect.height != 0, "a rectangle is empty");
        require(
            std::uint64_t{rect.x} + rect.width <= kLongest && std::uint64_t{rect.y} + rect.height <= kLongest,
            "a rectangle passes 16384");
        std::size_t i = 0;
        for (const std::uint32_t side : {rect.x, rect.x + rect.width - 1, rect.y, rect.y + rect.height - 1})
            put(part, place.side(i++), side * unit);
    }

    const Format* put_surface(std::size_t part, const whittle_vic_picture& picture, bool is_transposed) {
        const Format* format = format_numbered(picture.format);
        if (!require(format && format->code >> kFormat.width == 0,
                     "the struct has no such pixel format; a frame's surface can override it"))
            return nullptr;
        require(picture.width - 1 < kLongest && picture.height - 1 < kLongest,
                "a side is not from 1 to 16384");
        require(
            picture.block_gobs == 0 || (picture.block_gobs <= 32 && std::has_single_bit(picture.block_gobs)),
            "a block must be 1, 2, 4, 8, 16 or 32 GOBs high");
        require(is_up_to(picture.colours, WHITTLE_VIC_BT709_FULL) &&
                    is_up_to(picture.siting, WHITTLE_VIC_TOP_LEFT),
                "a picture's colours or siting are unknown");
        put(part, kFormat, format->code);
        put(part, kSiting, picture.siting == WHITTLE_VIC_CENTRE);
        put(part, kSiting.item(1, 2), picture.siting != WHITTLE_VIC_TOP_LEFT);
        put(part, kBlockKind, picture.block_gobs != 0);
        put(part, kBlockHeight, std::countr_zero(std::max(picture.block_gobs, 1U)));
        const Field& chroma = format->fields[1];
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const std::uint32_t last = (axis == 0 ? picture.width : picture.height) - 1;
            put(part, surface_side(0, axis), last);
            put(part, surface_side(1, axis), last);
            put(part, surface_side(2, axis),
                last >> ((axis == 0) != is_transposed ? chroma.shift_x : chroma.shift_y));
        }
        return format;
    }

    template <typename Enum>
    static bool is_up_to(const Enum& value, Enum last) {
        return std::bit_cast<std::uint32_t>(value) <= static_cast<std::uint32_t>(last);
    }

    static ColourSpace space_of(const whittle_vic_picture& picture, const Format& format) {
        if (!format.is_yuv) return {};
        const auto colours = std::bit_cast<std::uint32_t>(picture.colours);
        return {colours % 2 == 0 ? ColourSpace::Bt601 : ColourSpace::Bt709,
                colours >= WHITTLE_VIC_BT601_FULL};
    }

    void put_output(const Format& format) {
        const std::uint8_t* rgba = scene_.background;
        const Pixel levels = background_in(space_of(scene_.output, format), format.depth,
                                           {rgba[0], rgba[1], rgba[2], rgba[3]});
        put(kOutput, kAlphaMode, kComposited);
        for (std::size_t c = 0; c < 4; ++c) put(kOutput, kBackground.item((c + 1) % 4, 10), levels[c]);
        put(kOutput, kFlipX, scene_.flip_x != 0);
        put(kOutput, kFlipY, scene_.flip_y != 0);
        put(kOutput, kTranspose, scene_.transpose != 0);
        put_rect(kOutput, kTarget, scene_.target, scene_.output);
        for (std::size_t i = 0; i < WHITTLE_VIC_CLEAR_RECTS; ++i)
            put_rect(kClearRects, kClearRect.item(i, 64), scene_.clear_rects[i], scene_.output);
    }

    void put_slot(std::size_t part, const whittle_vic_slot& slot, const Format& output) {
        const Format* format = put_surface(part + kSurface, slot.picture, false);
        if (!format || !require(is_up_to(slot.filter, WHITTLE_VIC_BICUBIC) &&
                                    is_up_to(slot.blend, WHITTLE_VIC_PREMULTIPLIED) &&
                                    is_up_to(slot.fields, WHITTLE_VIC_BOB_BOTTOM),
                                "a slot's filter, blend or fields are unknown"))
            return;
        require((slot.fade | slot.clear_mask | slot.key_low | slot.key_high) < 256,
                "a slot's fade, clear mask or key is above 255");
        require(slot.has_key == 0 || slot.key_low <= slot.key_high, "a key's low end is above its high end");
        for (std::size_t i = 0; i < WHITTLE_VIC_CLEAR_RECTS; ++i) {
            require((slot.clear_mask >> i & 1) == 0 || scene_.clear_rects[i].width != 0,
                    "a slot's clear mask names an empty rectangle");
        }
        require(slot.fade == 0 || slot.blend != WHITTLE_VIC_REPLACE, "only a slot that blends can fade");
        put(part, kEnable, 1);
        put(part, kCurrentField, 1);
        if (slot.fields != WHITTLE_VIC_WEAVE) {
            put(part, kFrameFormat, 1);
            put(part, kDeinterlace, kBob);
            put(part, {kIsEven.bit, 2}, slot.fields == WHITTLE_VIC_BOB_TOP ? 3 : 0);
        }
        constexpr Filter kFilters[] = {Filter::Bilinear, Filter::Nearest, Filter::Bicubic};
        for (const Place place : {kFilterX, kFilterY}) put(part, place, kFilters[slot.filter]);
        put(part, kClampHigh, kFull);
        put(part, kPlanarAlpha, kFull);
        put(part, kClearMask, slot.clear_mask);
        put_rect(part, kSource, slot.source, slot.picture, kOne);
        put_rect(part, kDestinationRect, slot.destination, scene_.output);
        put_matrix(part + kColourMatrix,
                   matrix_between(space_of(slot.picture, *format), space_of(scene_.output, output),
                                  output.depth, format->depth));
        if (slot.has_key != 0)
            put_key(part + kLumaKey, key_between(format->is_yuv, slot.key_low, slot.key_high));
        put_blending(part + kBlending, slot);
    }

    void put_matrix(std::size_t part, const Matrix& matrix) {
        put(part, kMatrixEnable, matrix != Matrix{});
        put(part, kShift, matrix.shift);
        for (std::size_t i = 0; i < 12; ++i) put(part, coefficient(i / 4, i % 4), matrix.rows[i / 4][i % 4]);
    }

    void put_key(std::size_t part, const LumaKey& key) {
        put(part, kKeyEnable, 1);
        put(part, kShift, key.shift);
        put(part, kKeyLow, key.low);
        put(part, kKeyHigh, key.high);
        for (std::size_t i = 0; i < 4; ++i) put(part, key_coefficient(i), key.row[i]);
    }

    void put_blending(std::size_t part, const whittle_vic_slot& slot) {
        Factors factors{Factors::Source::K1, Factors::Below::Zero, Factors::SourceAlpha::K1,
                        Factors::BelowAlpha::Zero};
        if (slot.blend != WHITTLE_VIC_REPLACE)
            factors = Paint{{}, {}, static_cast<Blend>(slot.blend)}.all_factors();
        put(part, kK1, widened(255 - slot.fade));
        put(part, kFactor, factors.source);
        put(part, kFactor.item(1, 4), factors.below);
        put(part, kFactor.item(2, 4), factors.source_alpha);
        put(part, kFactor.item(3, 4), factors.below_alpha);
    }

    const whittle_vic_scene& scene_;
    std::array<std::uint8_t, WHITTLE_VIC_CONFIG_SIZE> bytes_{};
    whittle_result result_ = kernels::kDone;
};

}  // namespace
}  // namespace whittle::vic

whittle_result whittle_vic_build(const whittle_vic_scene* scene, void* config) {
    return scene && config ? whittle::vic::Builder(*scene).build(config)
                           : whittle::kernels::invalid("an argument is null");
}
