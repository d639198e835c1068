// Writes a module as Vulkan GLSL, through SPIRV-Cross.
#pragma once

#include "spirv/binary.hpp"

#include <string>

namespace whittle::driver {

/// Throws Error if the module has several entry points, or uses what SPIRV-Cross cannot write.
std::string glsl_source(spirv::WordSpan words);

}  // namespace whittle::driver
