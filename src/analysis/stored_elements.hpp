// Which elements of an array a workgroup is sure to store, found by following each invocation to the store.
#pragma once

#include "analysis/uniformity.hpp"

#include <set>

namespace whittle::analysis {

/// The indices of an access chain.
using Element = std::vector<std::uint64_t>;

/// Those that `store` has written whenever an invocation comes to `later`. It errs low: only constants, local
/// ids and loop counters are followed.
std::set<Element> stored_elements(const ir::View& view, const ir::Decorations& decorations,
                                  const Uniformities& uniformities, ir::Index store, ir::Range later);

}  // namespace whittle::analysis
