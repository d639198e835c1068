// Which accesses can touch the same bytes. A place is a pointer or an image.
#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// Places in different spaces never alias. All buffers and images are one space: a host may bind the same
/// memory twice.
enum class Space : std::uint8_t { Function, Private, Output, Workgroup, Resource, Other };
inline constexpr std::size_t kSpaceCount = 6;

Space space_of(const ir::View& view, ir::Ref place);

/// Whether two places can overlap. Equal index values are taken to hold equal numbers, so both pointers
/// must be meant as of one round of any loop that defines them.
bool may_alias(const ir::View& view, ir::Ref a, ir::Ref b);

/// Whether `outer` points to all that `inner` does.
bool covers(const ir::View& view, ir::Ref outer, ir::Ref inner);

/// Whether the instruction is a store that is neither volatile nor coherent.
bool is_plain_store(const ir::View& view, ir::Index index);

/// The same, or such a write to an image. Its first operand is the place, as is that of what has
/// `Effect::Reads`.
bool is_plain_write(const ir::View& view, ir::Index index);

/// Whether a read of `place` must not pass the instruction: it may write there, or order accesses.
bool may_change(const ir::View& view, ir::Index index, ir::Ref place);

/// Whether a write to `place` must not pass the instruction.
bool may_touch(const ir::View& view, ir::Index index, ir::Ref place);

/// Whether an instruction with unknown effects can read or write `space` other than through its pointer
/// operands.
bool can_reach(const ir::View& view, ir::Index index, Space space);

}  // namespace whittle::analysis
