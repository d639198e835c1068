// Respells what OpenGL's GLSL has and Vulkan's lacks. glslang itself gathers loose uniforms in a block.
#pragma once

#include "glsl/stage.hpp"
#include "glsl/syntax.hpp"

namespace whittle::glsl {

/// Before a name that is a keyword only on Vulkan. The module gets the name without it.
inline constexpr std::string_view kNamePrefix = "whittleName";

/// As many as every OpenGL has.
inline constexpr std::uint32_t kDrawBuffers = 8;

/// A variable that stands for the built-in BaseInstance until the module is finished.
inline constexpr std::string_view kBaseInstance = "whittleBaseInstance";

/// State that OpenGL gives a shader and Vulkan does not, so that it is a loose uniform.
struct BuiltInUniform {
    std::string name;
    std::string type;
    std::vector<std::uint64_t> initial;
};
const std::vector<BuiltInUniform>& built_in_uniforms();

void respell_for_vulkan(Unit& unit, Stage stage);

}  // namespace whittle::glsl
