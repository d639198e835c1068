// Reads a source file as glslang's preprocessor will, ahead of it. That one cannot be stopped, so this is
// where macros meet their limit. What else is wrong with the file is left for glslang to say.
#pragma once

#include "glsl/sources.hpp"

#include <functional>
#include <optional>

namespace whittle::glsl {

/// The value of one of glslang's own macros, after `version`: a #version line, or nothing.
using Predefined =
    std::function<std::optional<std::string>(const std::string& version, std::string_view name)>;

struct Expansion {
    std::vector<std::string_view> tokens;  ///< without directives; views of the sources and of `texts`
    std::deque<std::string> texts;
};

/// Throws Error, with a name that glslang knows for its file, if the macros make too much.
Expansion expand(Sources& sources, const Source& file, const std::string& preamble,
                 const Predefined& predefined);

}  // namespace whittle::glsl
