// Readies a module for hoist::make_guard. It uses no pass that could take an ASSUME for granted.
#include "analysis/calls.hpp"
#include "ir/read.hpp"
#include "passes/interface/host_work.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr std::size_t kBudget = 1 << 20;
constexpr int kRounds = 3;

}  // namespace

hoist::Guard make_guard(const spirv::Binary& binary, std::span<const spirv::DescriptorPlace> also_sources) {
    Module module = read(binary);
    Runner runner;
    Context context{runner, module, Level::Speed, kBudget};
    settle_module(context);
    const analysis::CallGraph graph = analysis::call_graph(module);
    std::vector<bool> is_wanted(module.functions.size());
    for (const Index index : graph.order) {
        Function& function = module.functions[index];
        runner.run(Pass::inline_calls, module, &function,
                   [&] { return inline_calls(context, function, is_wanted); });
        is_wanted[index] =
            !function.is_import && context.spend(std::size_t{function.size()} * graph.call_sites[index]);
    }
    remove_uncalled(module);
    runner.run(Pass::localize_privates, module, nullptr, [&] { return localize_privates(context); });
    for (Function& function : module.functions) {
        for (int round = 0; round < kRounds && !function.code.empty() && !function.is_import; ++round) {
            for (const Pass pass : {Pass::split_variables, Pass::promote_variables, Pass::read_in_place})
                context.run(pass, function);
        }
    }
    return hoist::make_guard(module, also_sources);
}

}  // namespace whittle::passes
