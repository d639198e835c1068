// The parts of ASTC that both the reference and the shader's tables are made from. Names and procedures are
// those of the Khronos Data Format Specification 1.4.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace whittle::astc {

struct Footprint {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t depth = 1;

    constexpr std::uint32_t size() const { return width * height * depth; }
    bool operator==(const Footprint&) const = default;
};

/// In the order of Vulkan's and OpenGL's formats.
inline constexpr std::array<Footprint, 14> kFootprints{{{4, 4},
                                                        {5, 4},
                                                        {5, 5},
                                                        {6, 5},
                                                        {6, 6},
                                                        {8, 5},
                                                        {8, 6},
                                                        {8, 8},
                                                        {10, 5},
                                                        {10, 6},
                                                        {10, 8},
                                                        {10, 10},
                                                        {12, 10},
                                                        {12, 12}}};
inline constexpr std::array<Footprint, 10> kVolumeFootprints{{{3, 3, 3},
                                                              {4, 3, 3},
                                                              {4, 4, 3},
                                                              {4, 4, 4},
                                                              {5, 4, 4},
                                                              {5, 5, 4},
                                                              {5, 5, 5},
                                                              {6, 5, 5},
                                                              {6, 6, 5},
                                                              {6, 6, 6}}};
inline constexpr std::uint32_t kMostTexels = 6 * 6 * 6;
inline constexpr std::uint32_t kLongestSide = 12;
inline constexpr std::uint32_t kBlockSize = 16;

/// Its place in kFootprints, with kVolumeFootprints after those.
std::optional<std::uint32_t> footprint_index(Footprint footprint);

/// The values of an integer sequence: each is some bits, below a trit, a quint or nothing.
struct Range {
    std::uint32_t base = 1;  ///< 3, 5 or 1
    std::uint32_t bits = 0;

    constexpr std::uint32_t levels() const { return base << bits; }
    constexpr std::uint32_t size_of(std::uint32_t count) const {
        return count * bits + (base == 3 ? (count * 8 + 4) / 5 : base == 5 ? (count * 7 + 2) / 3 : 0);
    }
};

/// From 2 levels to 256. Weights use the first 12, and colours all from the fifth.
inline constexpr std::array<Range, 21> kRanges{{{1, 1}, {3, 0}, {1, 2}, {5, 0}, {3, 1}, {1, 3}, {5, 1},
                                                {3, 2}, {1, 4}, {5, 2}, {3, 3}, {1, 5}, {5, 3}, {3, 4},
                                                {1, 6}, {5, 4}, {3, 5}, {1, 7}, {5, 5}, {3, 6}, {1, 8}}};
inline constexpr std::uint32_t kWeightRanges = 12;
inline constexpr std::uint32_t kFirstColourRange = 4;

struct BlockMode {
    Footprint grid;
    std::uint32_t planes = 1;
    std::uint32_t range = 0;  ///< in kRanges

    std::uint32_t weight_count() const { return grid.size() * planes; }
    std::uint32_t weight_bits() const { return kRanges[range].size_of(weight_count()); }
};

/// From a block's low 11 bits. None for a void extent, and for a mode that no footprint allows.
std::optional<BlockMode> block_mode(std::uint32_t bits, bool is_volume = false);

/// The largest range, in kRanges, in which an even `count` of colour values fit in under 128 bits. None if
/// the block is illegal.
std::optional<std::uint32_t> colour_range(std::uint32_t count, int bits);

std::array<std::uint32_t, 5> unpack_trits(std::uint32_t packed);
std::array<std::uint32_t, 3> unpack_quints(std::uint32_t packed);

/// Which partition each texel of a block is in.
class Partitioning {
public:
    /// A small block has fewer than 31 texels.
    Partitioning(std::uint32_t seed, std::uint32_t count, bool small_block);
    std::uint32_t at(std::uint32_t x, std::uint32_t y, std::uint32_t z = 0) const;

    /// A texel is in the first partition whose plane is highest there, modulo 64.
    struct Plane {
        std::uint32_t per_x = 0;
        std::uint32_t per_y = 0;
        std::uint32_t per_z = 0;
        std::uint32_t start = 0;
    };
    const Plane& plane(std::uint32_t partition) const { return planes_[partition]; }

private:
    std::array<Plane, 4> planes_{};
    std::uint32_t count_;
};

/// Bits `high` to `low` of a value.
constexpr std::uint32_t field(std::uint32_t value, std::uint32_t high, std::uint32_t low) {
    return value >> low & ((2U << (high - low)) - 1);
}
constexpr std::uint32_t bit(std::uint32_t value, std::uint32_t index) { return value >> index & 1; }

}  // namespace whittle::astc
