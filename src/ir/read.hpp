#pragma once

#include "ir/builder.hpp"
#include "spirv/binary.hpp"

namespace whittle::ir {

/// SPIR-V to IR. The functions come straight from the builder, so they are yet to be swept.
///
/// Throws Error if the module is malformed, and Unsupported if it uses what the IR cannot hold.
Module read(const spirv::Binary& binary, Peephole peephole = nullptr, bool fast_math = false);

}  // namespace whittle::ir
