// The stages of an OpenGL program, which are compiled in each other's light.
#pragma once

#include "driver/input.hpp"

namespace whittle::driver {

/// For each of a command's inputs, the others that have its stem: a.vert, a.frag.glsl and a.geom.spv have
/// `a`.
std::vector<std::vector<StageFile>> find_siblings(std::span<const StageFile> inputs);

/// Compiles GLSL after its previous stages, or else among its siblings. Their files are among its includes.
/// Throws Error if an earlier stage is wrong.
glsl::Result compile_in_program(std::string_view bytes, const std::string& name, const InputOptions& options);

}  // namespace whittle::driver
