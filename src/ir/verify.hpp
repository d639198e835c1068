#pragma once

#include "ir/module.hpp"

namespace whittle::ir {

/// Checks a swept function's nesting, jumps and phis, and that each value dominates its uses. Throws Error.
void verify(Module& module, const Function& function);

}  // namespace whittle::ir
