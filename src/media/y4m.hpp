// YUV4MPEG2 files of progressive 8-bit 4:2:0 frames.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::media {

inline constexpr std::string_view kY4mMagic = "YUV4MPEG2";
inline constexpr std::string_view kY4mFrame = "FRAME\n";

struct Y4mHeader {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::string rate = "25:1";
    bool is_full_range = false;
};

/// `starts` gets the place of each frame's planes: Y, U and V, packed. Throws Error, with no file's name.
Y4mHeader read_y4m(std::string_view bytes, std::vector<std::size_t>& starts);

/// Each frame follows it as kY4mFrame and its planes.
std::string y4m_header(const Y4mHeader& header);

}  // namespace whittle::media
