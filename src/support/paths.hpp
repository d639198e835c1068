#pragma once

#include "support/error.hpp"

#include <filesystem>
#include <string_view>

namespace whittle {

/// Every path that is made of a user's text comes from here: on Windows, GCC 12 takes a `std::string` for
/// Latin-1, although `path::string` gives UTF-8. There, it throws Error for other text.
inline std::filesystem::path to_path(std::string_view text) try {
    return std::u8string(text.begin(), text.end());
} catch (const std::system_error&) {
    throw Error({Severity::Error, "the path is not UTF-8", std::string(text)});
}

}  // namespace whittle
