// Which accesses can touch the same bytes.
#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// Pointers into different spaces never alias. All buffers are one space: a host may bind the same memory
/// twice.
enum class Space : std::uint8_t { Function, Private, Output, Workgroup, Buffer, Other };
inline constexpr std::size_t kSpaceCount = 6;

Space space_of(const ir::View& view, ir::Ref pointer);

/// Whether two pointers can overlap. Equal index values are taken to hold equal numbers, so both pointers
/// must be meant as of one round of any loop that defines them.
bool may_alias(const ir::View& view, ir::Ref a, ir::Ref b);

/// Whether `outer` points to all that `inner` does.
bool covers(const ir::View& view, ir::Ref outer, ir::Ref inner);

/// Whether the instruction is a store that is neither volatile nor coherent.
bool is_plain_store(const ir::View& view, ir::Index index);

/// Whether an instruction with unknown effects can read or write `space` other than through its pointer
/// operands.
bool can_reach(const ir::View& view, ir::Index index, Space space);

}  // namespace whittle::analysis
