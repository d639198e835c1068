#pragma once

#include "ir/module.hpp"

namespace whittle::analysis {

/// Functions are given by their index in the module.
struct CallGraph {
    /// Those that a root can reach, each after all that it calls.
    std::vector<ir::Index> order;
    /// How many calls each has from those.
    std::vector<ir::Index> call_sites;
};

/// Throws Unsupported for recursion.
CallGraph call_graph(const ir::Module& module);

/// The function that a call calls.
inline ir::Index callee_of(const ir::Module& module, const ir::Function& caller, ir::Index call) {
    return static_cast<ir::Index>(module.global(caller.args(call)[0]).bits);
}

}  // namespace whittle::analysis
