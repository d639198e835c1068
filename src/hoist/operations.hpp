// The operations of a host program. Each has a value for all operands, since the host computes a value
// whether or not the shader's guards would have let it: where SPIR-V defines one, it is the executor's.
#pragma once

#include "spirv/host_program.hpp"

#include <functional>

namespace whittle::hoist {

struct Operation {
    spirv::Op op;
    std::size_t operands;
    /// $0 is the first operand as a uint32_t, %0 as an int32_t, and #0 as a float.
    std::string_view c;
    bool gives_float = false;
};

/// Null if the host has no such operation. UMulExtended and SMulExtended give the high half.
const Operation* find_operation(spirv::Op op);
/// Of a step that is not a leaf. Throws Unsupported.
const Operation& operation_of(const spirv::HostStep& step);

std::uint32_t compute(spirv::Op op, std::span<const std::uint32_t> operands);

/// The bytes of a uniform block, or of the push constants. A word that they lack reads as 0.
using Blocks = std::function<std::span<const std::uint8_t>(spirv::DescriptorPlace)>;

/// The bytes of the results. Throws Unsupported.
std::vector<std::uint8_t> run(const spirv::HostProgram& program, const Blocks& blocks,
                              std::array<std::uint32_t, 3> groups = {});

}  // namespace whittle::hoist
