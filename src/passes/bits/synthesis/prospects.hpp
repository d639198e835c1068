// A quick look for the places in a function where the search for bit tricks could gain.
#pragma once

#include "ir/view.hpp"

namespace whittle::passes {

/// Whether a WordGraph can hold the instruction as an operation.
bool is_node(const ir::View& view, ir::Index index);
/// Whether it points to a word of a constant table, by indices that a WordGraph can hold.
bool is_table_entry(const ir::View& view, ir::Ref pointer);

struct Prospects {
    /// By instruction: those that join fields or share factors, with the integer work around them. It is
    /// empty if there are none.
    std::vector<bool> wanted;
    /// There may be more, if the branches that choose integers were selects.
    bool are_behind_branches = false;
};

Prospects find_prospects(const ir::View& view);

}  // namespace whittle::passes
