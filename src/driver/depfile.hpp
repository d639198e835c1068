// Dependency files, as make and ninja read them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace whittle::driver {

/// Throws Error for a path with a line break, which the format cannot hold.
std::string escape_for_make(std::string_view path);

/// One rule. `target` is written as it is; the paths are escaped. Throws Error.
std::string depfile(std::string_view target, std::span<const std::string> paths);

}  // namespace whittle::driver
