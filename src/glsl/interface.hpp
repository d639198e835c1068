// Finishes the module of a rewritten shader: numbers bindings and locations, adds the subroutine records, and
// puts back the user's own names and source text.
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
