// The order of the passes, and what is inlined.
#include "analysis/calls.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

// The growth budget: a fixed part for small shaders, and a multiple of the input's instructions.
constexpr std::size_t kBaseBudget = 32768;
constexpr std::size_t kBudgetFactor = 6;
/// One pass can make work for another, but rarely more often than this.
constexpr int kMaxRounds = 8;
/// The larger a function, the likelier some corner of it wants one more round, which costs a walk of it all.
/// Past this size, another round must be earned by removing a fifth of it.
constexpr Index kLargeFunction = 20000;
/// What a function costs beside its body: its first and last instruction, a label, a return.
constexpr Index kFunctionOverhead = 4;

void optimize_function(Context& context, Function& function) {
    if (function.is_import) return;
    context.is_untidy = true;
    remove_variables(context, function);
    tidy(context, function);
}

std::size_t count_instructions(const Module& module) {
    std::size_t count = 0;
    for (const Function& function : module.functions) {
        if (!function.code.empty()) count += function.size() + kFunctionOverhead - 2;
        for (const Inst& inst : function.code) count += opens_construct(inst.op) ? 2U : 0U;
    }
    return count;
}

enum class Inlining : std::uint8_t { WithinBudget, WhereSmaller };

class Pipeline {
public:
    Pipeline(Module& module, Level level, Inlining inlining, Aims aims)
        : context_{module, level, kBaseBudget + kBudgetFactor * count_instructions(module), false, aims},
          functions_(module.functions),
          inlining_(inlining),
          is_wanted_(functions_.size()),
          has_inlined_(functions_.size()) {}

    void run() {
        // A function with one caller is copied once, as it is. One with more is optimized first, to know its
        // size.
        const analysis::CallGraph graph = analysis::call_graph(context_.module);
        for (const Index index : graph.order) {
            const Index sites = graph.call_sites[index];
            if (sites == 0 || !may_inline(functions_[index])) continue;
            if (sites > 1) {
                inline_into(index);
                optimize_function(context_, functions_[index]);
            }
            is_wanted_[index] = sites == 1 || is_worth_copies(functions_[index], sites);
        }
        // Callers first: a call that could not be inlined keeps its callee, which then needs the same.
        std::vector<bool> is_needed(functions_.size());
        for (auto index = graph.order.rbegin(); index != graph.order.rend(); ++index) {
            const Function& function = functions_[*index];
            if (!function.is_root && !is_needed[*index]) continue;
            inline_into(*index);
            for (const Index at : function.all()) {
                if (function[at].op == Op::FunctionCall)
                    is_needed[analysis::callee_of(context_.module, function, at)] = true;
            }
        }
        remove_uncalled();
        localize_privates(context_);
        for (Function& function : functions_) {
            if (function.code.empty()) continue;
            // A loop that fills shared memory shows what each element holds only until it is unrolled.
            if (analysis::contains(function, Op::ControlBarrier) && analysis::contains(function, Op::Loop)) {
                remove_variables(context_, function);
                simplify(context_, function);
                unstage_shared(context_, function);
            }
            optimize_function(context_, function);
            lower_cost(context_, function);
            narrow_accesses(context_, function);
        }
        remove_uncalled();
    }

private:
    bool may_inline(const Function& function) const {
        const std::uint32_t control = context_.module.word(context_.module.arg(function.self, 0));
        return !function.is_import &&
               (control & static_cast<std::uint32_t>(spirv::FunctionControl::DontInline)) == 0;
    }

    bool is_worth_copies(const Function& function, Index sites) {
        // A call also costs the stores and loads that pass its arguments.
        const std::size_t body = function.size() - function.parameters().last;
        const std::size_t call = 2 + 3 * std::size_t{function.parameters().size()};
        const std::size_t growth = body * (sites - 1);
        if (body <= call) return true;
        return inlining_ == Inlining::WithinBudget ? context_.spend(growth)
                                                   : growth <= call * sites + kFunctionOverhead;
    }

    void inline_into(Index index) {
        if (!has_inlined_[index]) inline_calls(context_, functions_[index], is_wanted_);
        has_inlined_[index] = true;
    }

    void remove_uncalled() {
        if (functions_.size() == 1 && functions_[0].is_root) return;
        const analysis::CallGraph graph = analysis::call_graph(context_.module);
        for (std::size_t i = 0; i < functions_.size(); ++i) {
            if (!functions_[i].is_root && graph.call_sites[i] == 0)
                functions_[i] = {functions_[i].self, {}, {}};
        }
    }

    Context context_;
    std::vector<Function>& functions_;
    Inlining inlining_;
    std::vector<bool> is_wanted_;
    std::vector<bool> has_inlined_;
};

}  // namespace

bool remove_variables(Context& context, Function& function) {
    bool changed = split_variables(context, function);
    changed |= promote_variables(context, function);
    return read_in_place(context, function) || changed;
}

void tidy(Context& context, Function& function) {
    for (int round = 0; round < kMaxRounds; ++round) {
        if (context.is_untidy) simplify(context, function);
        const Index size = function.size();
        bool changed = flatten_assumptions(context, function);
        changed |= nest_early_exits(context, function);
        changed |= forward_memory(context, function);
        changed |= remove_dead_lanes(context, function);
        if (context.level == Level::Speed) changed |= find_winners(context, function);
        changed |= make_selects(context, function);
        changed |= unroll_loops(context, function);
        changed |= remove_variables(context, function);
        changed |= hoist_invariants(context, function);
        if (!changed && !context.is_untidy) return;
        if (size > kLargeFunction && function.size() > size - size / 5) break;
    }
    if (context.is_untidy) simplify(context, function);
}

void run_pipeline(Module& module, Level level, Aims aims) {
    Context context{module, level};
    for (Function& function : module.functions) settle(context, function, false);
    if (level == Level::Size) {
        // Whether copies of a function fold to less than it and its calls is known only by trying.
        const std::vector<Index> sites = analysis::call_graph(module).call_sites;
        if (std::any_of(sites.begin(), sites.end(), [](Index count) { return count > 1; })) {
            Module sparing = module;
            Pipeline(sparing, level, Inlining::WhereSmaller, aims).run();
            Pipeline(module, level, Inlining::WithinBudget, aims).run();
            if (count_instructions(sparing) < count_instructions(module)) module = std::move(sparing);
            return;
        }
    }
    Pipeline(module, level, Inlining::WithinBudget, aims).run();
}

}  // namespace whittle::passes
