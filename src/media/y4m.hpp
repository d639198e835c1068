// YUV4MPEG2 files of planar frames.
#pragma once

#include "vic/config.hpp"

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
    std::string_view format = "i420";                                              ///< as VIC jobs name it
    std::array<vic::Siting, 2> sitings{vic::Siting::Centre, vic::Siting::Centre};  ///< only i420 has others
};

/// `starts` gets the place of each frame's planes: Y, U and V, packed. Throws Error, with no file's name.
Y4mHeader read_y4m(std::string_view bytes, std::vector<std::size_t>& starts);

/// The format in which a Y4M holds the samples of a YUV format, or an empty name.
std::string_view y4m_format(const vic::Format& format);

/// Each frame follows it as kY4mFrame and its planes.
std::string y4m_header(const Y4mHeader& header);

}  // namespace whittle::media
