// The operations of a host program. Each has a value for all operands, since the host computes a value
// whether or not the shader's guards would have let it: where SPIR-V defines one, it is the executor's.
#pragma once

#include "spirv/host_program.hpp"
#include "spirv/operations.hpp"

#include <functional>

namespace whittle::hoist {

/// Null unless it has a spelling in C, with so many operands.
const spirv::Operation* find_host_operation(spirv::Op op, std::size_t operands);
/// Of a step that is not a leaf. Throws Unsupported.
const spirv::Operation& operation_of(const spirv::HostStep& step);

std::uint32_t compute(spirv::Op op, std::span<const std::uint32_t> operands);

/// The bytes of a uniform block, or of the push constants. A word that they lack reads as 0.
using Blocks = std::function<std::span<const std::uint8_t>(spirv::DescriptorPlace)>;

/// The bytes of the results. Throws Unsupported.
std::vector<std::uint8_t> run(const spirv::HostProgram& program, const Blocks& blocks,
                              std::array<std::uint32_t, 3> groups = {});

}  // namespace whittle::hoist
