#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// How one variable of a function is used.
struct Variable {
    ir::Index declaration = 0;
    /// Where its life begins: at a store of the whole that comes before every other access on every path, or
    /// else at its declaration.
    ir::Index birth = 0;
    /// The last position at which its value can still be read.
    ir::Index death = 0;
    ir::Index stores = 0;
    bool escapes = false;     ///< something other than a plain load or store has a pointer into it
    bool is_indexed = false;  ///< an access chain picks something other than a lane of it

    /// One store sets it, before all loads.
    bool is_set_once() const { return stores == 1 && birth != declaration; }
};

struct Variables {
    std::vector<Variable> all;
    /// By instruction: 1 + the position in `all` of the variable that it declares or points into.
    std::vector<ir::Index> owner;

    const Variable* of(ir::Ref pointer) const {
        return pointer.is_local() && owner[pointer.index()] != 0 ? &all[owner[pointer.index()] - 1] : nullptr;
    }
};

Variables find_variables(const ir::View& view);

}  // namespace whittle::analysis
