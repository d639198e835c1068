// Gives a buffer another type with the same layout, for the passes that merge its accesses.
#pragma once

#include "passes/passes.hpp"

#include <set>

namespace whittle::passes {

/// An array of `count` elements, or a runtime array for 0.
ir::Ref declare_array(Context& context, ir::Ref element, ir::Index count, std::uint32_t stride);

/// A copy of a struct, with its names and decorations, in which one member has another type.
ir::Ref with_member(Context& context, ir::Ref old, ir::Index member, ir::Ref type);

/// The variables that must keep their types, though no instruction that a Rewriter visits shows it: a phi
/// takes a pointer into them, or a decoration names them. They are given by the bits of their Refs.
std::set<std::uint32_t> find_irreplaceable(const ir::View& view);

/// A variable for `block` takes the old one's place, with its name and decorations. The caller must replace
/// every use of the old one.
ir::Ref replace_buffer(Context& context, ir::Ref variable, ir::Ref block);

/// Whether the loads of a group can all be made at the first, or its stores at the last.
bool can_merge(const ir::View& view, std::span<const ir::Index> accesses);

}  // namespace whittle::passes
