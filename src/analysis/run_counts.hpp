// A guess at how often a subgroup runs each instruction, for when there is no job to count on.
#pragma once

#include "analysis/fixed_values.hpp"
#include "analysis/uniformity.hpp"

namespace whittle::analysis {

/// By instruction, for one run of the function.
std::vector<double> guess_runs(const ir::View& view, const Uniformities& uniformities,
                               const FixedValues& fixed);

}  // namespace whittle::analysis
