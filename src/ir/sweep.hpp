#pragma once

#include "ir/module.hpp"

namespace whittle::ir {

/// Removes Nops, plain copies and dead code, and closes the gaps. Returns whether control flow or a memory
/// access went.
///
/// All is dead until an effect needs it, so this also removes cycles of phis, constructs that decide nothing,
/// and stores to variables that nothing reads.
bool sweep(Module& module, Function& function);

/// Removes only the Nops and plain copies.
void close_gaps(Module& module, Function& function);

}  // namespace whittle::ir
