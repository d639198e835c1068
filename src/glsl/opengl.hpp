// Respells what OpenGL's GLSL has and Vulkan's lacks. glslang itself gathers loose uniforms in a block.
#pragma once

#include "glsl/stage.hpp"
#include "glsl/syntax.hpp"

namespace whittle::glsl {

/// Before a name that is a keyword only on Vulkan. The module gets the name without it.
inline constexpr std::string_view kNamePrefix = "whittleName";

void respell_for_vulkan(Unit& unit, Stage stage);

}  // namespace whittle::glsl
