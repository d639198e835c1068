#pragma once

#include "ir/module.hpp"

namespace whittle::ir {

/// Checks a swept function's nesting, jumps and phis, and that each value dominates its uses. Throws Error.
void verify(Module& module, const Function& function);

/// Verifies it too. For each pair of instructions, whether the first has run whenever the second is reached.
std::vector<bool> find_dominance(Module& module, const Function& function,
                                 std::span<const std::pair<Index, Index>> pairs);

}  // namespace whittle::ir
