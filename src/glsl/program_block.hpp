// Gives the stages of an OpenGL program one block of loose uniforms, in place of one each.
#pragma once

#include "glsl/compile.hpp"

namespace whittle::glsl {

/// The stages are in the pipeline's order. Each goes on declaring only its own uniforms, but at the binding
/// of the first stage that has any, and at offsets that all share. Throws Error.
void share_default_block(std::span<OtherStage> stages);

}  // namespace whittle::glsl
