// The part of a generated header that has the first bytes of an OpenGL shader's uniforms.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::driver {

/// C and C++. The stages share one block of loose uniforms; if none has it, this is empty. Throws Error.
std::string uniform_header(const std::string& name, std::span<const spirv::WordSpan> stages);

}  // namespace whittle::driver
