// Edits that a module needs, as opposed to those that make it faster. No option skips them.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::passes {

/// Makes valid SPIR-V of what an HLSL compiler writes before its own legalization. What it cannot mend stays,
/// for the validator to name. Throws Error and Unsupported.
spirv::Words legalize_hlsl(const spirv::Binary& binary);

/// Clamps each index into its array, matrix or vector, unless it is within that for every input. It must come
/// after the optimizer, which trusts the shader. Throws Error and Unsupported.
spirv::Words clamp_indices(const spirv::Binary& binary);

}  // namespace whittle::passes
