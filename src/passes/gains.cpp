#include "passes/gains.hpp"
#include <cstdio>
#include <cstdlib>

namespace whittle::passes {

namespace {

constexpr double kClearGain = 0.93;

}  // namespace

Estimates estimate_on_gpus(Context& context, const ir::Function& function) {
    using analysis::Gpu;
    const ir::View view(context.module, function);
    const analysis::GpuModel model(view, context.decorations());
    const std::vector<double> runs = model.guess_runs();
    const TuneFor target = context.runner.tune_for();
    Estimates estimates;
    if (target != TuneFor::Amd)
        estimates.push_back(estimate_time(model.demand(Gpu::Nvidia, runs), Gpu::Nvidia));
    if (target != TuneFor::Nvidia) estimates.push_back(estimate_time(model.demand(Gpu::Amd, runs), Gpu::Amd));
    return estimates;
}

bool is_clear_gain(const Estimates& plain, const Estimates& imitated, const Estimates& tuned) {
    double mean = 0;
    if (getenv("PLAIN")) return false;
    if (getenv("GATE"))
        for (std::size_t i = 0; i < tuned.size(); ++i)
            fprintf(stderr, "GATE %zu %g %g %g %u %u %u\n", i, plain[i].cycles, imitated[i].cycles,
                    tuned[i].cycles, plain[i].registers, imitated[i].registers, tuned[i].registers);
    for (std::size_t i = 0; i < tuned.size(); ++i) {
        const double ratio = tuned[i].cycles / imitated[i].cycles;
        if (ratio > 1 || tuned[i].subgroups < plain[i].subgroups) return false;
        mean += ratio / static_cast<double>(tuned.size());
    }
    return mean < kClearGain;
}

}  // namespace whittle::passes
