// The pass search_words: a superoptimizer for one shader's own expressions.
#pragma once

#include "passes/trace.hpp"
#include "search/enumerate.hpp"

namespace whittle::search {

/// Its copies share the work, and remember what they have found. So they serve one module, on one thread.
passes::Search make_pass(std::uint64_t work);

}  // namespace whittle::search
