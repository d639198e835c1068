#pragma once

#include <whittle/diagnostic.hpp>

#include "glsl/sources.hpp"

#include <string_view>
#include <vector>

namespace whittle::glsl {

/// Turns glslang's log into messages with a file, a line and a column.
std::vector<Diagnostic> parse_log(std::string_view log, const Sources& sources);

/// Columns, from 1, at which the token stands as a whole word.
std::vector<std::uint32_t> columns_of(std::string_view token, std::string_view line);

/// Gives a path and a column to a message "'token': cause" whose file is a name that glslang knows.
Diagnostic placed(Diagnostic diagnostic, const Sources& sources);

}  // namespace whittle::glsl
