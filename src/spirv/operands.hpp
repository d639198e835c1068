#pragma once

#include "spirv/binary.hpp"

namespace whittle::spirv {

/// Sets `is_id[i]` for each word i of `inst` that refers to an id. The result type and the result are not
/// marked.
///
/// Throws Error if the words do not fit the grammar, and Unsupported if the grammar lacks the instruction or
/// an enum value that could change its meaning. The targets of OpSwitch, whose size depends on a type, are
/// not read.
void mark_id_operands(const Instruction& inst, std::vector<std::uint8_t>& is_id);

/// The ids that it refers to. Where the grammar does not tell, they are all of its operands.
Words possible_ids(const Instruction& inst);

}  // namespace whittle::spirv
