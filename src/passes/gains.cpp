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

std::span<const Gpu> gpus_of(TuneFor target) {
    static constexpr std::array kGpus{Gpu::Nvidia, Gpu::Amd};
    return std::span(kGpus).subspan(target == TuneFor::Amd ? 1 : 0, target == TuneFor::Any ? 2 : 1);
}

double clear_gain(Gpu gpu) { return kClearGain[static_cast<std::size_t>(gpu)]; }

}  // namespace

const Demand& Demands::on(Gpu gpu) {
    if (!model_) usage_ = model_.emplace(view_, context_.decorations()).guess_usage();
    std::optional<Demand>& demand = demands_[static_cast<std::size_t>(gpu)];
    if (!demand) demand = model_->demand(gpu, usage_);
    return *demand;
}

bool is_clear_gain(TuneFor target, Demands& written, Demands& imitated, Demands& after) {
    return std::ranges::all_of(gpus_of(target), [&](Gpu gpu) {
        const auto time = [&](const Demand& demand) {
            return estimate_time(with_footprints_of(imitated.on(gpu), demand), gpu).cycles;
        };
        const double bar = time(after.on(gpu)) / clear_gain(gpu);
        Demand expected = imitated.on(gpu);
        if (time(expected) <= bar) return false;
        // Whether stores merge is settled by the form that a driver is given, not by what it makes of that.
        expected.accesses = std::min(expected.accesses, written.on(gpu).accesses);
        return bar < std::min(time(written.on(gpu)), time(expected));
    });
}

bool may_become_gain(TuneFor target, Demands& imitated, Demands& present) {
    const Gpu gpu = gpus_of(target).front();
    Demand least = with_footprints_of(imitated.on(gpu), present.on(gpu));
    for (const Unit unit :
         {Unit::Issue, Unit::Logic, Unit::Product, Unit::Integer, Unit::Special, Unit::Scalar})
        least[unit] /= 2;
    least[Unit::Constant] = 0;
    if (least.scratch != 0) least[Unit::Memory] *= 1 - least.scratch / present.on(gpu)[Unit::Memory];
    return estimate_time(least, gpu).cycles < clear_gain(gpu) * estimate_time(imitated.on(gpu), gpu).cycles;
}

}  // namespace whittle::passes
