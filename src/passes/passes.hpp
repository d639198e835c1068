// Every pass takes swept functions, leaves them swept, and returns whether it changed anything.
// pipeline.cpp and lower_cost.cpp say in which order they run.
#pragma once

#include <whittle/optimize.hpp>

#include "ir/decorations.hpp"

namespace whittle::passes {

enum class RuleSet : std::uint8_t;

struct Aims {
    /// What is the same for the whole job will be computed by the host.
    bool hoists = false;
    /// For a back end that learns from them too.
    bool keeps_assumptions = false;
};

struct Context {
    ir::Module& module;
    Level level = Level::Speed;
    /// How many more instructions inlining, unrolling and splitting may add. It keeps time linear in the
    /// input.
    std::size_t budget = 0;
    /// The last change has left work for `simplify`.
    bool is_untidy = false;

    Aims aims{};
    std::optional<ir::Decorations> known_decorations{};

    const ir::Decorations& decorations() {
        return known_decorations ? *known_decorations : known_decorations.emplace(module);
    }
    bool spend(std::size_t instructions) {
        if (instructions > budget) return false;
        budget -= instructions;
        return true;
    }
};

bool simplify(Context& context, ir::Function& function);
bool split_variables(Context& context, ir::Function& function);
bool promote_variables(Context& context, ir::Function& function);
bool read_in_place(Context& context, ir::Function& function);
bool forward_memory(Context& context, ir::Function& function);
bool remove_dead_lanes(Context& context, ir::Function& function);
bool nest_early_exits(Context& context, ir::Function& function);
/// The same with flags where need be, so that no construct is left that runs once.
bool remove_blocks(Context& context, ir::Function& function);
bool make_selects(Context& context, ir::Function& function);
bool unroll_loops(Context& context, ir::Function& function);
bool hoist_invariants(Context& context, ir::Function& function);
bool narrow_accesses(Context& context, ir::Function& function);
bool flatten_assumptions(Context& context, ir::Function& function);
bool drop_assumptions(Context& context, ir::Function& function);
bool split_vectors(Context& context, ir::Function& function);
bool select_elements(Context& context, ir::Function& function);
bool unstage_shared(Context& context, ir::Function& function);
bool find_winners(Context& context, ir::Function& function);
bool unswitch_loops(Context& context, ir::Function& function);
bool count_products(Context& context, ir::Function& function);
bool make_branches(Context& context, ir::Function& function);
bool sink_values(Context& context, ir::Function& function);
bool drop_unused_bits(Context& context, ir::Function& function, bool drops_masks);
bool make_tables(Context& context, ir::Function& function);
bool gather_bits(Context& context, ir::Function& function);
bool pick_weights(Context& context, ir::Function& function);
bool share_terms(Context& context, ir::Function& function);
bool widen_buffers(Context& context, ir::Function& function);
bool merge_byte_loads(Context& context, ir::Function& function);
bool pack_lanes(Context& context, ir::Function& function);
bool regroup_sums(Context& context, ir::Function& function);
bool apply_word_rules(Context& context, ir::Function& function, RuleSet set);

/// Inlines the calls to the functions that `wanted` marks, by their index in the module, where that is
/// possible.
bool inline_calls(Context& context, ir::Function& function, const std::vector<bool>& wanted);
bool localize_privates(Context& context);

/// Splits and promotes variables, and reads copies in place.
bool remove_variables(Context& context, ir::Function& function);
/// The passes that make work for each other, until none has any.
void tidy(Context& context, ir::Function& function);
/// What rests on ASSUMEs and ranges, and then what suits a machine. It is for a function that is inlined no
/// further.
void lower_cost(Context& context, ir::Function& function);

/// Runs them all, at Level::Speed or Level::Size.
void run_pipeline(ir::Module& module, Level level, Aims aims = {});

}  // namespace whittle::passes
