#include "cost/tally.hpp"
#include "passes/passes.hpp"

namespace whittle::cost {

std::optional<check::Shader> as_after_driver(const check::Shader& shader) {
    try {
        return check::Shader{shader.name, passes::imitate_driver(shader.words)};
    } catch (const Unsupported&) {
        return std::nullopt;
    }
}

std::vector<analysis::Estimate> estimate(const exec::Program& program, const exec::Outcome& outcome) {
    using analysis::Gpu;
    if (outcome.invocations == 0) return {};
    ir::Module& module = program.module();
    std::vector<std::vector<double>> runs(module.functions.size());
    for (std::size_t i = 0; i < outcome.counts.size(); ++i) {
        const auto [function, index] = program.counted()[i];
        runs[function].resize(module.functions[function].size());
        runs[function][index] =
            static_cast<double>(outcome.counts[i].lanes) / static_cast<double>(outcome.invocations);
    }
    const ir::Decorations decorations(module);
    analysis::Demand nvidia;
    analysis::Demand amd;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        if (runs[i].empty()) continue;
        const ir::View view(module, module.functions[i]);
        const analysis::GpuModel model(view, decorations);
        nvidia.add(model.demand(Gpu::Nvidia, runs[i]));
        amd.add(model.demand(Gpu::Amd, runs[i]));
    }
    return {estimate_time(nvidia, Gpu::Nvidia), estimate_time(amd, Gpu::Amd)};
}

}  // namespace whittle::cost
