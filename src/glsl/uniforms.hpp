// Keeps what glslang drops of a loose uniform: its initializer, its location, and an atomic counter's offset.
// Each becomes the initializer of a variable, a note, so that glslang works out its value:
//
//   layout(location = N) uniform vec2 u = vec2(K);
//   =>  uniform vec2 u;  vec2 whittleInitial0x0 = vec2(K);  int whittleLocation0x0 = N;
//
// `finish_uniforms` reads the notes in the module, and removes them.
#pragma once

#include "glsl/syntax.hpp"

namespace whittle::glsl {

/// `number` tells the stage's units apart. Throws Error.
void note_uniforms(Unit& unit, std::size_t number);

/// The name of a note. `kind` is "Initial", "Location", "Binding" or "Offset".
std::string note_name(std::string_view kind, std::size_t unit, std::size_t uniform);

}  // namespace whittle::glsl
