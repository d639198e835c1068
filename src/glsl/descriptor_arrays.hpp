// Vulkan has no arrays of arrays of samplers, images or blocks. Each becomes one array, row by row.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::glsl {

/// Throws Error.
spirv::Words flatten_descriptor_arrays(spirv::WordSpan words);

}  // namespace whittle::glsl
