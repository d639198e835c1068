// Which functions are inlined, and in which order.
#include "analysis/calls.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// What a function costs beside its body: its first and last instruction, a label, a return.
constexpr Index kFunctionOverhead = 4;

bool may_inline(const Module& module, const Function& function) {
    const std::uint32_t control = module.word(module.arg(function.self, 0));
    return !function.is_import &&
           (control & static_cast<std::uint32_t>(spirv::FunctionControl::DontInline)) == 0;
}

bool is_worth_copies(Context& context, const Function& function, Index sites, bool is_sparing) {
    // A call also costs the stores and loads that pass its arguments.
    const std::size_t body = function.size() - function.parameters().last;
    const std::size_t call = 2 + 3 * std::size_t{function.parameters().size()};
    const std::size_t growth = body * (sites - 1);
    return body <= call || (is_sparing ? growth <= call * sites + kFunctionOverhead : context.spend(growth));
}

}  // namespace

std::size_t count_instructions(const Module& module) {
    std::size_t count = 0;
    for (const Function& function : module.functions) {
        if (!function.code.empty()) count += function.size() + kFunctionOverhead - 2;
        for (const Inst& inst : function.code) count += opens_construct(inst.op) ? 2U : 0U;
    }
    return count;
}

void remove_uncalled(Module& module) {
    std::vector<Function>& functions = module.functions;
    if (functions.size() == 1 && functions[0].is_root) return;
    const analysis::CallGraph graph = analysis::call_graph(module);
    for (std::size_t i = 0; i < functions.size(); ++i) {
        if (!functions[i].is_root && graph.call_sites[i] == 0) functions[i] = {functions[i].self, {}, {}};
    }
}

bool inline_chosen(Context& context, std::vector<bool> wanted) {
    Module& module = context.module;
    const analysis::CallGraph graph = analysis::call_graph(module);
    bool changed = false;
    for (const Index index : graph.order) {
        Function& function = module.functions[index];
        changed |= context.runner.run(Pass::inline_calls, module, &function,
                                      [&] { return inline_calls(context, function, wanted); });
        const Index sites = graph.call_sites[index];
        wanted[index] = wanted[index] && sites != 0 && may_inline(module, function) &&
                        is_worth_copies(context, function, sites, false);
    }
    remove_uncalled(module);
    return changed;
}

void inline_functions(Context& context, bool is_sparing, void (*prepare)(Context&, Function&)) {
    Module& module = context.module;
    std::vector<bool> is_wanted(module.functions.size());
    std::vector<bool> has_inlined(is_wanted);
    std::vector<bool> is_needed(is_wanted);
    const auto inline_into = [&](Index index) {
        Function& function = module.functions[index];
        if (has_inlined[index]) return;
        context.runner.run(Pass::inline_calls, module, &function,
                           [&] { return inline_calls(context, function, is_wanted); });
        has_inlined[index] = true;
    };
    // A function with one caller is copied once, as it is. One with more is optimized first, to know its
    // size.
    const analysis::CallGraph graph = analysis::call_graph(module);
    for (const Index index : graph.order) {
        Function& function = module.functions[index];
        const Index sites = graph.call_sites[index];
        if (sites == 0 || !may_inline(module, function)) continue;
        if (sites > 1) {
            inline_into(index);
            prepare(context, function);
        }
        is_wanted[index] = sites == 1 || is_worth_copies(context, function, sites, is_sparing);
    }
    // Callers first: a call that could not be inlined keeps its callee, which then needs the same.
    for (auto index = graph.order.rbegin(); index != graph.order.rend(); ++index) {
        const Function& function = module.functions[*index];
        if (!function.is_root && !is_needed[*index]) continue;
        inline_into(*index);
        for (const Index at : function.all()) {
            if (function[at].op == Op::FunctionCall)
                is_needed[analysis::callee_of(module, function, at)] = true;
        }
    }
    remove_uncalled(module);
}

}  // namespace whittle::passes
