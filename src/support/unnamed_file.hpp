// A file that has no name until it is whole, so that a process which is killed leaves nothing behind.
#pragma once

#include "support/files.hpp"

#include <filesystem>
#include <optional>
#include <system_error>

namespace whittle {

/// Null where the system or the folder's file system has no such files, and after any other failure.
File open_unnamed_file(const std::string& folder, std::optional<std::filesystem::perms> permissions);

/// Gives a flushed one its name. To replace a file in one step it needs the name `temporary` for a moment.
std::error_code name_file(std::FILE* file, const std::string& path, const std::string& temporary);

}  // namespace whittle
