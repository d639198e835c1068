// Where the fields of VIC 4.0's configuration struct are, for reading it and for writing it.
#pragma once

#include <whittle/vic.h>

namespace whittle::vic::layout {

/// Bits within a part.
struct Place {
    std::size_t bit;
    std::size_t width = 1;

    /// Item `i` of several that are `stride` bits apart.
    constexpr Place item(std::size_t i, std::size_t stride) const { return {bit + i * stride, width}; }
    /// Left, right, top and bottom each have two spare bits. Right and bottom name the last pixel.
    constexpr Place side(std::size_t i) const { return item(i, width + 2); }
};

// Where the parts start, in bytes: of the struct, and of a slot.
inline constexpr std::size_t kOutput = 16, kOutputSurface = 32, kOutputMatrix = 48, kClearRects = 80,
                             kSlots = 144;
inline constexpr std::size_t kSurface = 64, kLumaKey = 80, kColourMatrix = 96, kGamutMatrix = 128,
                             kBlending = 160;
inline constexpr std::size_t kSlotSize = 176;
static_assert(kSlots + WHITTLE_VIC_SLOTS * kSlotSize == WHITTLE_VIC_CONFIG_SIZE);

// The pipe, at the start.
inline constexpr Place kDownsample{0, 11};

// The output. The background is alpha, then the colours.
inline constexpr Place kAlphaMode{0, 3}, kAlphaSlot{3, 3}, kBackground{6, 10}, kRegamma{46, 2}, kFlipX{48},
    kFlipY{49}, kTranspose{50}, kTarget{64, 14};
enum AlphaMode : std::uint32_t { kOpaque, kFromBackground, kDestination, kStream, kComposited, kSourceAlpha };

inline constexpr Place kClearRect{0, 14};

// A surface. Its three sizes are each a width and a height, less one.
inline constexpr Place kFormat{0, 7}, kSiting{7, 2}, kBlockKind{11, 4}, kBlockHeight{15, 4};
constexpr Place surface_side(std::size_t size, std::size_t axis) { return {32 + size * 32 + axis * 14, 14}; }

// A matrix. A luma key has one row in the places of its first four numbers.
inline constexpr Place kShift{60, 4}, kMatrixEnable{127};
constexpr Place coefficient(std::size_t row, std::size_t column) { return {column * 64 + row * 20, 20}; }
constexpr Place key_coefficient(std::size_t i) { return coefficient(i % 3, i / 3); }
inline constexpr Place kKeyLow{84, 10}, kKeyHigh{94, 10}, kKeyEnable{104};

// A slot.
inline constexpr Place kEnable{0}, kDenoise{1, 2}, kIsEven{6}, kCurrentField{8}, kPreviousField{9},
    kFrameFormat{16, 4}, kFilterY{20, 2}, kFilterX{22, 2}, kPanoramic{24, 12}, kLumaFilters{64, 20},
    kChromaFilters{84, 20}, kDeinterlace{104, 4}, kClampLow{128, 10}, kClampHigh{138, 10},
    kPlanarAlpha{160, 10}, kConstantAlpha{170}, kStereo{171, 3}, kClearMask{175, 8}, kDegamma{183, 2},
    kCompressed{186}, kSource{256, 30}, kDestinationRect{384, 14};
enum Deinterlace : std::uint32_t { kWeave, kBobField, kBob, kNewBob, kDisi1, kWeaveLumaBobChroma };

// Blending.
inline constexpr Place kK1{0, 10}, kK2{16, 10}, kFactor{32, 3}, kOverrides{108, 8};

}  // namespace whittle::vic::layout
