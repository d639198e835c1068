// The order of the passes on one function. pipeline.cpp has that on a module.
#pragma once

#include "passes/passes.hpp"

namespace whittle::passes {

/// Removes its variables and tidies it, so that its size tells whether to inline it.
void prepare_callee(Context& context, ir::Function& function);
/// The same, but it keeps the author's loops and branches at every level, and has no blocks left.
void prepare_for_variants(Context& context, ir::Function& function);
/// All the stages, for a function that is inlined no further.
void optimize_function(Context& context, ir::Function& function);

}  // namespace whittle::passes
