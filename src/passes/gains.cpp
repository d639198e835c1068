#include "passes/gains.hpp"

#include <cstdio>
#include <cstdlib>

namespace whittle::passes {

using analysis::Demand;
using analysis::Gpu;
using analysis::Unit;

namespace {

constexpr double kClearGain = 0.93;

/// Two forms of a function touch the same addresses, however differently their spellings make them look.
Demand with_footprints_of(const Demand& other, Demand demand) {
    if (other.accesses != 0) demand[Unit::Memory] = other[Unit::Memory] * demand.accesses / other.accesses;
    return demand;
}

}  // namespace

Demands demands_of(Context& context, const ir::Function& function) {
    const ir::View view(context.module, function);
    const analysis::GpuModel model(view, context.decorations());
    const analysis::Usage usage = model.guess_usage();
    const TuneFor target = context.runner.tune_for();
    Demands demands;
    if (target != TuneFor::Amd) demands.emplace_back(Gpu::Nvidia, model.demand(Gpu::Nvidia, usage));
    if (target != TuneFor::Nvidia) demands.emplace_back(Gpu::Amd, model.demand(Gpu::Amd, usage));
    return demands;
}

bool is_clear_gain(const Demands& written, const Demands& imitated, const Demands& after) {
    if (getenv("PLAIN")) return false;
    double mean = 0;
    double worst = 0;
    for (std::size_t i = 0; i < after.size(); ++i) {
        const auto time = [&](const Demands& form) {
            return estimate_time(with_footprints_of(imitated[i].second, form[i].second), form[i].first)
                .cycles;
        };
        if (getenv("GATE"))
            fprintf(stderr, "GATE %zu %g %g %g %u %u %u\n", i, time(written), time(imitated), time(after),
                    written[i].second.registers, imitated[i].second.registers, after[i].second.registers);
        const double ratio = time(after) / std::min(time(written), time(imitated));
        worst = std::max(worst, ratio);
        mean += ratio / static_cast<double>(after.size());
    }
    return worst <= 1 && mean < kClearGain;
}

}  // namespace whittle::passes
