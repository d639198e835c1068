// What `whittle isa` prints and writes.
#pragma once

#include "amdgpu/llvm.hpp"
#include "amdgpu/lower.hpp"

namespace whittle::amdgpu {

/// The assembly, with the rest in comments behind it.
std::string to_text(const Lowered& lowered, const Compiled& compiled);
std::string to_json(const Lowered& lowered, const Compiled& compiled);
/// An ELF object, whose section .whittle.registers holds the register map as JSON.
std::string to_code_object(const Lowered& lowered, const Compiled& compiled, const Llvm& llvm);

}  // namespace whittle::amdgpu
