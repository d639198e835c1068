// Asks the GPU model whether a rewritten function is worth giving up an earlier form for.
#pragma once

#include "analysis/gpu_model.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

/// What a function asks of each GPU that the build is tuned for.
using Demands = SmallVector<std::pair<analysis::Gpu, analysis::Demand>, 2>;

Demands demands_of(Context& context, const ir::Function& function);

/// Whether `after` is faster than both `written` and `imitated`, what a driver makes of that, by more than a
/// driver's whims can take back, and by enough for any registers that it adds.
bool is_clear_gain(const Demands& written, const Demands& imitated, const Demands& after);

}  // namespace whittle::passes
