// Finishes the module of a rewritten shader: puts back the user's own names and source text, and runs the
// steps of finishing.hpp.
#pragma once

#include "glsl/sources.hpp"
#include "glsl/subroutines.hpp"

namespace whittle::glsl {

struct Rewritten {
    const Units& units;
    const spirv::Subroutines& table;
    const Sources& sources;
    const Options& options;
    Stage stage;
};

/// Throws Error.
spirv::Words finish_module(spirv::WordSpan words, const Rewritten& shader, std::vector<Diagnostic>& warnings);

}  // namespace whittle::glsl
