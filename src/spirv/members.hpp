// Values that a user gives to the members of blocks by name, as in `params.size=640,480`.
#pragma once

#include <whittle/optimize.hpp>

#include "spirv/reflect.hpp"

namespace whittle::spirv {

struct MemberValue {
    bool is_storage = false;  ///< of a storage buffer
    /// One for each scalar.
    std::vector<FixedUniform> scalars;
};

/// Whether it has the form PATH=VALUES.
bool is_member_assignment(std::string_view text);

/// The path begins with a block: its instance's name, its type's, `push`, or [SET.]BINDING. That may be left
/// out if only one block has the member. Then come `.member` and `[index]`. The values are all the scalars of
/// what it leads to, with commas between them, and a matrix's by column. Throws Error.
MemberValue assign_member(const Reflection& reflection, std::string_view assignment);

/// For `OptimizeOptions::fixed_uniforms`. Throws Error, also for a member of a storage buffer.
std::vector<FixedUniform> fixed_members(WordSpan words, std::span<const std::string> assignments);

}  // namespace whittle::spirv
