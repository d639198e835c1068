// The direct code for a map of bits: a shift and a mask, or a bit-field insert, for each move.
#pragma once

#include "passes/bits/synthesis/word_graph.hpp"

namespace whittle::passes {

/// A node that agrees with `map` in the `wanted` bits. The map must have no others.
Id assemble(WordGraph& graph, const analysis::BitMap& map, Word wanted);

/// A quick guess at the cost of that node, which is seldom too high.
unsigned least_cost(WordGraph& graph, const analysis::BitMap& map);

}  // namespace whittle::passes
