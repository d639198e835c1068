// GLSL evaluates a call's arguments from left to right, but glslang reads a variable only after the side
// effects of all of them: `g(x, x++)` gets the new x twice. This finds the calls where that can show.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

namespace whittle::glsl {

/// The functions that these tokens call with an argument that a later one may change. It goes by names alone,
/// so it may find too many.
std::set<std::string> misordered_functions(std::span<const std::string_view> tokens);

}  // namespace whittle::glsl
