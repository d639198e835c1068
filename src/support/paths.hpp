#pragma once

#include <filesystem>
#include <string_view>

namespace whittle {

/// Every path that is made of a user's text comes from here: on Windows, GCC 12 takes a `std::string` for
/// Latin-1, although `path::string` gives UTF-8.
inline std::filesystem::path to_path(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

}  // namespace whittle
