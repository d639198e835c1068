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

Estimates best_of(const Estimates& a, const Estimates& b) {
    Estimates best = a;
    for (std::size_t i = 0; i < best.size(); ++i) {
        if (getenv("GATE"))
            fprintf(stderr, "BASE %zu %g %g %u %u\n", i, a[i].cycles, b[i].cycles, a[i].registers,
                    b[i].registers);
        best[i].cycles = std::min(a[i].cycles, b[i].cycles);
        best[i].registers = std::max(a[i].registers, b[i].registers);
    }
    return best;
}

bool is_clear_gain(const Estimates& before, const Estimates& after) {
    double mean = 0;
    if (getenv("PLAIN")) return false;
    if (getenv("GATE"))
        for (std::size_t i = 0; i < after.size(); ++i)
            fprintf(stderr, "GATE %zu %g %u\n", i, after[i].cycles, after[i].registers);
    for (std::size_t i = 0; i < after.size(); ++i) {
        const double ratio = after[i].cycles / before[i].cycles;
        if (ratio > 1) return false;
        mean += ratio / static_cast<double>(after.size());
    }
    return mean < kClearGain;
}

}  // namespace whittle::passes
