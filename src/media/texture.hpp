// Textures, as files hold them.
#pragma once

#include <whittle/astc.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::media {

/// As in KTX: `depth` is 0 unless the texture is 3D, and `layers` is 0 unless it is an array.
struct Shape {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t depth = 0;
    std::uint32_t layers = 0;
    std::uint32_t faces = 1;
    bool right_first = false;   ///< the order of the columns
    bool bottom_first = false;  ///< of the rows
    bool back_first = false;    ///< of the slices

    std::uint32_t width_at(std::size_t level) const { return std::max(width >> level, 1U); }
    std::uint32_t height_at(std::size_t level) const { return std::max(height >> level, 1U); }
    std::uint32_t depth_at(std::size_t level) const { return std::max(depth >> level, 1U); }
    bool is_plainly_ordered() const { return !right_first && !bottom_first && !back_first; }
    /// The 2D images of a level: its layers, faces and slices.
    std::uint32_t images_at(std::size_t level) const {
        return depth_at(level) * std::max(layers, 1U) * faces;
    }
};

/// Each level has its images one after another, with packed rows of blocks or of texels.
struct Texture {
    Shape shape;
    whittle_astc_profile profile = WHITTLE_ASTC_LDR;
    std::vector<std::string> levels;
    std::string swizzle = "rgba";  ///< what each channel is to be read as: r, g, b, a, 0 or 1
    whittle_astc_target target = WHITTLE_ASTC_NATIVE;  ///< what the texels are, or are to be
};

struct AstcTexture : Texture {
    std::uint32_t block_width = 0;
    std::uint32_t block_height = 0;
    std::uint32_t block_depth = 1;
    bool may_be_hdr = false;  ///< the file's format is the same for LDR and HDR

    whittle_astc_format format() const { return {block_width, block_height, profile, target, block_depth}; }
};

inline constexpr std::string_view kKtx2Magic = "\xABKTX 20\xBB\r\n\x1A\n";

/// Reads a .astc, KTX or KTX2 file; the content tells which. It checks every size before it allocates.
/// Throws Error.
AstcTexture read_astc(std::string_view bytes, const std::string& name);

/// The bytes of a file with all levels.
std::string ktx2_file(const Texture& texels);
/// It cannot hold an orientation or a swizzle.
std::string dds_file(const Texture& texels);

}  // namespace whittle::media
