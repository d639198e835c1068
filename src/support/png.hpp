// PNG files, through libpng.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace whittle {

struct Picture {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::vector<std::uint8_t> rgba;  ///< four bytes for each pixel, row by row from the top
};

/// These throw Error.
std::string encode_png(const Picture& picture);
/// For large images: whole rows of RGBA8, with little compression.
std::string encode_png_fast(std::string_view rows, std::uint32_t width, bool is_srgb);
/// Gives the stored values in 8 bits, whatever gamma or colour profile the file names.
Picture decode_png(std::string_view bytes);

}  // namespace whittle
