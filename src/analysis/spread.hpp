// A guess at the footprints of a function's accesses, from how far apart the lanes of a subgroup have each
// value.
#pragma once

#include "analysis/footprint.hpp"
#include "analysis/uniformity.hpp"

namespace whittle::analysis {

/// By instruction, for access chains and writes to images.
std::vector<Footprint> guess_footprints(const ir::View& view, const ir::Decorations& decorations,
                                        const Uniformities& uniformities);

}  // namespace whittle::analysis
