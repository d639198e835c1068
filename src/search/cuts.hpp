// Cuts small expressions out of a function's graph, and puts others in their place.
#pragma once

#include "search/expression.hpp"

#include <functional>

namespace whittle::search {

struct Cut {
    Expression expression;
    std::array<passes::Id, kMostInputs> inputs{};
};

/// Gives `visit` each node that the function needs, from the last to the first, with the expressions that end
/// in it and whose other operations nothing else needs. Nothing holds the node meanwhile, so `visit` may
/// replace it.
void for_each_root(passes::WordGraph& graph,
                   const std::function<void(passes::Id, const std::vector<Cut>&)>& visit);

/// The node of an expression on a cut's inputs.
passes::Id paste(passes::WordGraph& graph, const Expression& expression, const Cut& cut);

}  // namespace whittle::search
