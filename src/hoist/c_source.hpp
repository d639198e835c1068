// A host program as C99 that is also C++.
#pragma once

#include "spirv/host_program.hpp"

namespace whittle::hoist {

/// The includes and small functions that the statements need. A file may have them more than once.
std::string_view c_prelude();

/// The names of the `const void *` that the program's blocks are read through. Workgroups are counted by
/// `groups_x`, `groups_y` and `groups_z`.
using BlockNames = std::map<spirv::DescriptorPlace, std::string>;

/// Statements that leave each step N in `uint32_t sN`. Throws Error if the program reads a block with no
/// name.
std::string c_statements(const spirv::HostProgram& program, const BlockNames& blocks);

}  // namespace whittle::hoist
