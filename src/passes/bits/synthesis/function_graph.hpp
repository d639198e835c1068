// A function's integer work as a WordGraph, and the way back.
#pragma once

#include "passes/bits/synthesis/word_graph.hpp"
#include "passes/passes.hpp"

#include <map>
#include <string_view>

namespace whittle::passes {

struct FunctionGraph {
    /// It takes in the instructions that `wanted` marks, and holds the nodes that any others use.
    FunctionGraph(Context& context, const ir::Function& function, const std::vector<bool>& wanted);

    /// Puts the replaced nodes into the function that it was made from, unless that would be no cheaper.
    bool write_back(Context& context, ir::Function& function) const;

    WordGraph graph;
    std::vector<Id> nodes;  ///< by instruction
    /// The nodes that were replaced, each with what --explain says of it.
    std::map<Id, std::string_view> changes;
};

}  // namespace whittle::passes
