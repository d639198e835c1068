// Asks the GPU model whether a rewritten function is worth giving up the author's form for.
#pragma once

#include "analysis/gpu_model.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

/// One for each GPU that the build is tuned for.
using Estimates = SmallVector<analysis::Estimate, 2>;

Estimates estimate_on_gpus(Context& context, const ir::Function& function);

/// The lesser time of the two on each GPU, with the greater number of registers.
Estimates best_of(const Estimates& a, const Estimates& b);

/// Whether `after` is faster by more than a driver's whims can take back, and by enough for any registers
/// that it adds.
bool is_clear_gain(const Estimates& before, const Estimates& after);

}  // namespace whittle::passes
