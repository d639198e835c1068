#pragma once

#include <whittle/diagnostic.hpp>

#include "glsl/sources.hpp"

#include <string_view>
#include <vector>

namespace whittle::glsl {

/// Turns glslang's log into messages with a file, a line and a column.
std::vector<Diagnostic> parse_log(std::string_view log, const Sources& sources);

}  // namespace whittle::glsl
