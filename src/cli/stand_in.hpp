// The command lines of glslc, glslang and spirv-opt.
#pragma once

#include "cli/build_line.hpp"

#include <optional>

namespace whittle::cli {

enum class Dialect : std::uint8_t { Whittle, Glslc, Glslang, SpirvOpt };

/// By a program's path, which may end in .exe. None for any other program.
std::optional<Dialect> dialect_of(const std::string& program);

/// Reads the arguments after the program's name, on top of what `line` has. None after --help. Throws
/// UsageError, which names any flag that whittle cannot honour.
std::optional<driver::Batch> read_glslc(BuildLine& line, const std::vector<std::string>& arguments);
std::optional<driver::Batch> read_glslang(BuildLine& line, const std::vector<std::string>& arguments);
std::optional<driver::Batch> read_spirv_opt(BuildLine& line, const std::vector<std::string>& arguments);

/// With -g and no level, the arguments of `build` are those of a build for a debugger.
std::vector<std::string> with_debug_level(std::vector<std::string> arguments);

/// Whether a list of words, each with a blank on both sides, has this one.
inline bool is_listed(std::string_view list, const std::string& word) {
    return word.find(' ') == std::string::npos && list.find(' ' + word + ' ') != std::string_view::npos;
}

std::optional<driver::Batch> read_line(Dialect dialect, BuildLine& line, std::vector<std::string> arguments);

/// Adds the -fresource-set-binding flags for `[STAGE] SET` or `[STAGE] REGISTER SET BINDING...`, with which
/// `values` start. Says how many of them it took.
std::size_t respell_places(std::span<const std::string> values, std::vector<std::string>& ours);

}  // namespace whittle::cli
