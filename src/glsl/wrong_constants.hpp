#pragma once

#include "spirv/binary.hpp"

namespace whittle::glsl {

/// glslang takes the constructor of a constant such as `mat2[1][2]` for that of one matrix, and fills the
/// other matrices from memory that is not theirs. Throws Error if the module has such a constant.
void refuse_wrong_constants(const spirv::Binary& module);

}  // namespace whittle::glsl
