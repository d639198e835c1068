// Inputs for the ASTC decoders, and what the reference makes of them.
#pragma once

#include "astc/level.hpp"
#include "media/texture.hpp"

namespace whittle::astc {

inline constexpr whittle_astc_profile kProfiles[] = {WHITTLE_ASTC_LDR, WHITTLE_ASTC_SRGB, WHITTLE_ASTC_HDR};
inline constexpr const char* kProfileNames[] = {"ldr", "srgb", "hdr"};
inline constexpr const char* kTargetNames[] = {"native", "rgba16f", "rgb9e5", "bc1", "bc3", "bc6h", "bc7"};
inline constexpr char kGuard = '\x5A';

/// Every second block is legal, with the partition counts in turn. The rest are void extents and noise.
std::string random_blocks(Footprint footprint, std::size_t count, std::uint64_t seed);

/// Levels in two buffers. Every row, layer and level of texels has guard bytes around it.
struct Case {
    whittle_astc_format format{};
    std::vector<whittle_astc_level> levels;
    std::string blocks;
    std::size_t texels_size = 0;

    /// `packed` has the level's blocks, row by row. `block_gobs` and `block_slices` are as in whittle_layout.
    /// With those, or with a 3D footprint, the layers are slices.
    void add(std::uint32_t width, std::uint32_t height, std::uint32_t layers, std::string_view packed,
             std::uint32_t block_gobs = 0, std::uint32_t block_slices = 0);
    std::string name() const;
};

Case file_case(const media::AstcTexture& texture, whittle_astc_profile profile);
/// At least `count` random blocks, in an image whose size is no multiple of the footprint.
Case random_case(whittle_astc_format format, std::size_t count, std::uint64_t seed);
/// The weight grids that random blocks seldom have: the largest in every place of a tile, and one of each
/// size.
Case grid_case(whittle_astc_format format);
/// The colours that random blocks seldom have. They do not depend on the footprint.
Case extreme_case(whittle_astc_format format);
/// Small levels with layers, linear and block-linear, whose edges cut blocks and tiles in many ways.
Case layout_case(whittle_astc_format format, bool has_deep_blocks = true);

/// Blocks that an encoder might write, with close endpoints, and some of one colour.
Case smooth_case(whittle_astc_format format, std::size_t count, std::uint64_t seed);

/// The texel buffer, guard bytes and all, by whittle_astc_decode.
std::string cpu_texels(const Case& job);
/// The same, by the reference where that has the target.
std::string reference_texels(const Case& job);
/// The rows of one level, packed.
std::string packed_texels(const Case& job, std::string_view texels, std::size_t level);
/// Empty if there is none.
std::string first_difference(const Case& job, std::string_view expected, std::string_view actual);

}  // namespace whittle::astc
