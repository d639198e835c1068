// The order of the passes on a module. stages.cpp has that on one function.
#include "analysis/calls.hpp"
#include "ir/read.hpp"
#include "ir/write.hpp"
#include "passes/stages.hpp"
#include "spirv/record.hpp"

#include <algorithm>

namespace whittle::passes {

using namespace ir;

namespace {

// The growth budget: a fixed part for small shaders, and a multiple of the input's instructions.
constexpr std::size_t kBaseBudget = 32768;
constexpr std::size_t kBudgetFactor = 6;
/// Each takes specialization constants through one more level of calls.
constexpr int kMaxInliningRounds = 4;

/// Inlines, and then has `work` go through the stages of each function that is left.
void for_each_inlined(Runner& runner, Module& module, Level level, Aims aims, bool inlines_sparingly,
                      void (*work)(Context&, Function&)) {
    Context context{runner, module, level, kBaseBudget + kBudgetFactor * count_instructions(module),
                    false,  aims};
    inline_functions(context, inlines_sparingly, prepare_callee);
    runner.run(Pass::localize_privates, module, nullptr, [&] { return localize_privates(context); });
    for (Function& function : module.functions) {
        if (!function.code.empty() && !function.is_import) work(context, function);
    }
    remove_uncalled(module);
}

}  // namespace

void run_pipeline(Runner& runner, Module& module, Level level, Aims aims) {
    Context context{runner, module};
    settle_module(context);
    const std::optional<bool> chosen = runner.watch().inlines_sparingly;
    const auto is_shared = [](Index sites) { return sites > 1; };
    if (level != Level::Size || chosen ||
        std::ranges::none_of(analysis::call_graph(module).call_sites, is_shared))
        return for_each_inlined(runner, module, level, aims, chosen.value_or(false), optimize_function);
    // Whether copies of a function fold to less than it and its calls is known only by trying.
    Module sparing = module;
    for_each_inlined(runner, sparing, level, aims, true, optimize_function);
    for_each_inlined(runner, module, level, aims, false, optimize_function);
    runner.trace().inlined_sparingly = count_instructions(sparing) < count_instructions(module);
    if (*runner.trace().inlined_sparingly) module = std::move(sparing);
}

void prepare_variants(Runner& runner, Module& module) {
    Context context{runner, module};
    settle_module(context);
    for_each_inlined(runner, module, Level::Speed, {}, true, prepare_for_variants);
    for (int round = 0; round < kMaxInliningRounds; ++round) {
        context.budget = kBaseBudget;
        if (!inline_chosen(context, find_callees_with_constants(module))) return;
        for (Function& function : module.functions) {
            if (!function.code.empty() && !function.is_import) prepare_for_variants(context, function);
        }
    }
}

void fold_and_prune(Context& context, std::span<const Index> functions) {
    for (const Index function : functions) context.run(Pass::simplify, context.module.functions[function]);
    remove_uncalled(context.module);
}

Module read_for(Runner& runner, const spirv::Binary& binary, const OptimizeOptions& options) {
    Module module = read(
        binary,
        {.peephole = &runner, .fast_math = options.fast_math, .assumes_in_bounds = options.assume_in_bounds});
    module.explains = options.explain;
    return module;
}

void optimize_module(Runner& runner, Module& module, const spirv::Binary& binary,
                     const OptimizeOptions& options) {
    // The user has chosen between a switch and a ladder.
    for (const spirv::Instruction inst : spirv::head_of(binary)) {
        if (spirv::is_record(inst, "whittle.subroutines ")) runner.skip(Pass::nest_switches);
    }
    const auto run = [&](Pass pass, bool (*work)(Context&)) {
        Context context{runner, module};
        return runner.run(pass, module, nullptr, [&] { return work(context); });
    };
    run_pipeline(runner, module, options.level, {options.hoist});
    if (run(Pass::relate_masks, relate_masks)) run_pipeline(runner, module, options.level, {options.hoist});
    if (options.gather) run(Pass::make_gathers, make_gathers);
}

Module read_and_optimize(Runner& runner, const spirv::Binary& binary, const OptimizeOptions& options) {
    Module module = read_for(runner, binary, options);
    optimize_module(runner, module, binary, options);
    return module;
}

spirv::Words imitate_driver(spirv::WordSpan words) {
    Runner runner({.tune_for = TuneFor::Any});
    Module module = read(spirv::Binary(words), {.peephole = &runner});
    run_pipeline(runner, module, Level::Speed, {.imitates_driver = true});
    return write(module);
}

spirv::Words finish(Runner& runner, Module& module, const FormsOfInput& input) {
    if (!runner.watch().finishes) return write(module);
    runner.stop_counting_steps();
    Context context{runner, module};
    for (Function& function : module.functions) {
        if (!function.code.empty()) context.run(Pass::remove_blocks, function);
    }
    runner.run(Pass::avoid_driver_faults, module, nullptr,
               [&] { return avoid_driver_faults(context, input); });
    return write(module, runner.tune_for() == TuneFor::Literal ? EmptyArms::Dropped : EmptyArms::Kept);
}

}  // namespace whittle::passes
