// Finds the loads and stores of buffers whose indices are known to stay within their arrays.
#pragma once

#include "passes/passes.hpp"

namespace whittle::passes {

enum class Bounded : std::uint8_t {
    No,
    ByType,   ///< within arrays of a declared length, of which the host may have bound less
    ByRange,  ///< within what is bound, since an index is below the length of a runtime array
};

/// By instruction, from the ranges, branches and ASSUMEs at its place.
std::vector<Bounded> find_bounded_accesses(Context& context, const ir::Function& function);

}  // namespace whittle::passes
