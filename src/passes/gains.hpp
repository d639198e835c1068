// Asks the GPU model whether a rewritten function is worth giving up an earlier form for.
#pragma once

#include "analysis/gpu_model.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

/// What one form of a function asks of the GPUs. Each answer is worked out when it is first needed, so the
/// function must stay as it is.
class Demands {
public:
    Demands(Context& context, const ir::Function& function)
        : context_(context), view_(context.module, function) {}
    Demands(const Demands&) = delete;
    Demands& operator=(const Demands&) = delete;
    ~Demands() = default;

    const analysis::Demand& on(analysis::Gpu gpu);

private:
    Context& context_;
    ir::View view_;
    std::optional<analysis::GpuModel> model_;
    analysis::Usage usage_;
    std::array<std::optional<analysis::Demand>, analysis::kGpuNames.size()> demands_;
};

/// Whether `after` is faster than both `written` and `imitated`, what a driver makes of that, by more than a
/// driver's whims can take back, and by enough for any registers that it adds.
bool is_clear_gain(TuneFor target, Demands& written, Demands& imitated, Demands& after);

/// Whether `present` would be a clear gain over `imitated` with half its arithmetic and no private arrays.
bool may_become_gain(TuneFor target, Demands& imitated, Demands& present);
/// Whether less arithmetic would hardly help it.
inline bool waits_for_memory(TuneFor target, Demands& demands) {
    return !may_become_gain(target, demands, demands);
}

}  // namespace whittle::passes
