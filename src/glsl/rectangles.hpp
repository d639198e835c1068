// Vulkan has no rectangle textures. Each becomes a 2D one, whose coordinates and gradients are divided by its
// size. A sampler with unnormalizedCoordinates would not do: it allows no offset, comparison, gather or
// projection.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::glsl {

/// Throws Error.
spirv::Words lower_rectangles(spirv::Words words);

}  // namespace whittle::glsl
