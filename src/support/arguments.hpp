// Command lines that are kept in files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whittle {

/// Splits at white space, with a shell's quotes and comments and none of its expansions. A backslash is an
/// escape only before what a shell would need it for, so Windows paths stay whole. Throws Error.
std::vector<std::string> split_arguments(std::string_view text);

/// Each `@FILE` becomes the arguments in that file, which may name further files. Throws Error.
std::vector<std::string> expand_response_files(std::vector<std::string> arguments);

}  // namespace whittle
