// The order of the techniques of hand tuning.
#include "passes/bits/word_rewriter.hpp"
#include "passes/rules/rule.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr int kMaxWordRounds = 3;
/// Each doubles a loop.
constexpr int kMaxUnswitches = 2;

bool computes_words(const Module& module, const Function& function) {
    return std::ranges::any_of(function.all(), [&](Index index) {
        const Inst& inst = function[index];
        if (inst.op == Op::Switch) return !function.is_block(index);
        if (!traits(inst.op).is_lanewise && inst.op != Op::AccessChain) return false;
        const Ref operand = function.args(index)[inst.op == Op::AccessChain ? inst.count - 1 : 0];
        return operand.is_local() ? module.type(function[operand.index()].type).kind == TypeKind::Int
                                  : module.type(inst.type).kind == TypeKind::Int;
    });
}

/// How many constructs and accesses to memory it has: when that changes, `tidy` may have work.
std::ptrdiff_t count_structure(const Function& function) {
    return std::ranges::count_if(function.code, [](const Inst& inst) {
        return inst.effect >= Effect::Reads || inst.op == Op::AccessChain;
    });
}

void simplify_words(Context& context, Function& function) {
    for (int round = 0; round < kMaxWordRounds; ++round) {
        const Index size = function.size();
        const std::ptrdiff_t structure = count_structure(function);
        apply_word_rules(context, function, RuleSet::Ranges);
        drop_unused_bits(context, function, false);
        if (context.is_untidy || count_structure(function) != structure) tidy(context, function);
        if (function.size() >= size - size / 64) return;
    }
}

void merge_accesses(Context& context, Function& function) {
    // Regrouping shows some runs of bytes, and hides others.
    bool changed = merge_byte_loads(context, function);
    if (changed) pack_lanes(context, function);
    regroup_sums(context, function);
    // Equal addresses now have one spelling.
    if (forward_memory(context, function)) simplify_words(context, function);
    changed |= merge_byte_loads(context, function);
    changed |= widen_buffers(context, function);
    if (!changed) return;
    pack_lanes(context, function);
    simplify_words(context, function);
    regroup_sums(context, function);
}

void lower_words(Context& context, Function& function) {
    simplify_words(context, function);
    pick_weights(context, function);
    make_tables(context, function);
    gather_bits(context, function);
    pack_lanes(context, function);
    apply_word_rules(context, function, RuleSet::Shared);
    if (context.aims.hoists) apply_word_rules(context, function, RuleSet::Host);
    merge_accesses(context, function);
    drop_unused_bits(context, function, true);
    apply_word_rules(context, function, RuleSet::Machine);
    // It would mix what the host can compute with the rest.
    if (!context.aims.hoists) share_terms(context, function);
    const bool forwarded = forward_memory(context, function);
    const bool hoisted = hoist_invariants(context, function);
    context.is_untidy |= forwarded || hoisted;
}

}  // namespace

void lower_cost(Context& context, Function& function) {
    if (function.is_import) return;
    const bool is_for_speed = context.level == Level::Speed;
    bool changed = unstage_shared(context, function);
    if (is_for_speed && select_elements(context, function)) {
        remove_variables(context, function);
        changed = true;
    }
    if (is_for_speed) changed |= split_vectors(context, function);
    if (changed) tidy(context, function);

    if (computes_words(context.module, function) && is_shallow(function)) lower_words(context, function);
    changed = !context.aims.keeps_assumptions && drop_assumptions(context, function);
    if (changed || context.is_untidy) tidy(context, function);
    if (remove_blocks(context, function)) tidy(context, function);
    if (!is_for_speed) return;
    for (int round = 0; round < kMaxUnswitches && unswitch_loops(context, function); ++round)
        tidy(context, function);
    count_products(context, function);
    make_branches(context, function);
    sink_values(context, function);
}

}  // namespace whittle::passes
