// Asks the GPU model whether a rewritten function is worth giving up the author's form for.
#pragma once

#include "analysis/gpu_model.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

/// One for each GPU that the build is tuned for.
using Estimates = SmallVector<analysis::Estimate, 2>;

Estimates estimate_on_gpus(Context& context, const ir::Function& function);

/// Whether `tuned` is faster than `imitated` by more than a driver's whims can take back, and needs no more
/// registers than that gain is worth. `plain` is the form that `imitated` was made of.
bool is_clear_gain(const Estimates& plain, const Estimates& imitated, const Estimates& tuned);

}  // namespace whittle::passes
