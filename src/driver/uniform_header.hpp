// The part of a generated header that has the first bytes of an OpenGL shader's uniforms.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::driver {

/// C and C++. Empty for a module with no block of loose uniforms. Throws Error.
std::string uniform_header(const std::string& name, spirv::WordSpan words);

}  // namespace whittle::driver
