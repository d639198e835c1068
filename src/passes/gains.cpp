#include "passes/gains.hpp"

namespace whittle::passes {

using analysis::Demand;
using analysis::Gpu;
using analysis::Unit;

namespace {

/// By Gpu: the share of the time that a rewrite must leave at most. NVIDIA's driver takes an unexpected form
/// worst.
constexpr std::array<double, 2> kClearGain{0.94, 1};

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
    bool gains = true;
    for (std::size_t i = 0; i < after.size(); ++i) {
        const Gpu gpu = after[i].first;
        const auto time = [&](const Demand& demand) {
            return estimate_time(with_footprints_of(imitated[i].second, demand), gpu).cycles;
        };
        // Whether stores merge is settled by the form that a driver is given, not by what it makes of that.
        Demand expected = imitated[i].second;
        expected.accesses = std::min(expected.accesses, written[i].second.accesses);
        gains &= time(after[i].second) < kClearGain[static_cast<std::size_t>(gpu)] *
                                             std::min(time(written[i].second), time(expected));
    }
    return gains;
}

}  // namespace whittle::passes
