// Marks all that a `precise` value is computed from, where glslang marks only its operators.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::glsl {

/// `tokens` are those of the module's source files. Throws Error.
spirv::Words mark_precise(spirv::Words words, std::span<const std::string_view> tokens);

}  // namespace whittle::glsl
