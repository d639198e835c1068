#include "cost/tally.hpp"
#include "passes/passes.hpp"

namespace whittle::cost {
namespace {

/// The executor reads a module as it is written, so nothing has marked its constant tables yet.
void mark_tables(ir::Module& module) {
    for (ir::Index i = 0; i < module.global_count(); ++i) {
        ir::Global& global = module.global(ir::Ref::global(i));
        global.is_read_only = global.inst.op == ir::Op::Variable && global.inst.count == 2 &&
                              module.type(global.inst.type).storage == ir::StorageClass::Private;
    }
    for (const ir::Function& function : module.functions) {
        const ir::View view(module, function);
        for (const ir::Index index : function.all()) {
            const ir::Ref written =
                function[index].op == ir::Op::Store ? view.root(function.args(index)[0]) : ir::Ref();
            if (written.is_global()) module.global(written).is_read_only = false;
        }
    }
}

/// Replaces the guesses about a function with what was counted.
analysis::Usage as_counted(analysis::Usage usage, ir::Index function, const exec::Program& program,
                           const exec::Outcome& outcome) {
    std::ranges::fill(usage.runs, 0);
    for (std::size_t i = 0; i < outcome.counts.size(); ++i) {
        const exec::Counted counted = program.counted()[i];
        const exec::Count& count = outcome.counts[i];
        if (counted.function != function) continue;
        const auto lanes = static_cast<double>(count.lanes);
        usage.runs[counted.instruction] += lanes / static_cast<double>(outcome.invocations);
        const auto mean = [&](std::size_t part) { return static_cast<float>(count.footprint[part] / lanes); };
        if (count.footprint[0] != 0)
            usage.footprints[counted.instruction] = {mean(0), mean(1), mean(2), mean(3)};
    }
    return usage;
}

}  // namespace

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
    mark_tables(module);
    const ir::Decorations decorations(module);
    analysis::Demand nvidia;
    analysis::Demand amd;
    for (ir::Index function = 0; function < module.functions.size(); ++function) {
        if (module.functions[function].code.empty()) continue;
        const ir::View view(module, module.functions[function]);
        const analysis::GpuModel model(view, decorations);
        const analysis::Usage usage = as_counted(model.guess_usage(), function, program, outcome);
        nvidia.add(model.demand(Gpu::Nvidia, usage));
        amd.add(model.demand(Gpu::Amd, usage));
    }
    return {estimate_time(nvidia, Gpu::Nvidia), estimate_time(amd, Gpu::Amd)};
}

}  // namespace whittle::cost
