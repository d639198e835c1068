#include "passes/stages.hpp"

#include "passes/bits/word_rewriter.hpp"
#include "passes/gains.hpp"

#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

/// One pass can make work for another, but rarely more often than this.
constexpr int kMaxRounds = 8;
constexpr int kMaxWordRounds = 3;
/// Each doubles a loop.
constexpr int kMaxUnswitches = 2;
constexpr int kMaxSplits = 3;
/// The larger a function, the likelier some corner of it wants one more round, which costs a walk of it all.
/// Past this size, another round must be earned by removing a fifth of it.
constexpr Index kLargeFunction = 20000;

/// A smaller function is tuned in less time than it takes to ask whether that could pay.
constexpr Index kLeastSizeToAsk = 200;

/// How far `tidy` goes.
enum class Reach : std::uint8_t {
    Plain,   ///< it leaves the author's loops and branches as they are
    Driver,  ///< it does what a driver does by itself
    All,
};

/// A form of a function that may be gone back to.
struct Draft {
    Function function;
    decltype(Module::explanations) explanations;
    std::size_t budget;
    std::uint32_t revision;
};

std::ptrdiff_t count_accesses(const Function& function) {
    return std::ranges::count_if(function.code, [](const Inst& inst) {
        return inst.effect == Effect::Reads || inst.effect == Effect::Writes || traits(inst.op).reads_texels;
    });
}

/// The stages of one function.
struct Stages {
    using enum Pass;
    Context& context;
    Function& function;
    const bool is_for_speed = context.level == Level::Speed;
    const bool is_for_gpus = context.is_for_gpus();
    const TuneFor target = is_for_gpus ? context.runner.tune_for() : TuneFor::Literal;
    Reach reach = is_for_gpus ? Reach::Plain : Reach::All;

    /// Each form that the function takes has a number, and no pass looks twice at one in which it found
    /// nothing.
    std::uint32_t revision = 1;
    std::uint32_t last_revision = 1;
    std::array<std::uint32_t, kPasses.size()> idle_at{};
    bool is_prepared = false;
    bool has_found_winners = false;
    bool has_words = false;

    bool run(Pass pass) {
        if (idle_at[number(pass)] == revision && pass != simplify) return false;
        const bool changed = context.run(pass, function);
        changed ? revision = ++last_revision : idle_at[number(pass)] = revision;
        return changed;
    }
    void set_reach(Reach to) {
        reach = to;
        context.runner.keep_signed_arithmetic(reach == Reach::Plain, function);
    }
    /// For a pass that helps on some targets only.
    bool run_if(bool suits, Pass pass) { return (suits || context.runner.forces(pass)) && run(pass); }

    /// For a function that is inlined no further.
    void run_all() {
        if (context.aims.imitates_driver) return imitate_driver();
        is_for_gpus ? tune_if_it_pays() : tune();
        if (is_for_gpus) set_reach(Reach::Plain);
        if (target == TuneFor::Nvidia || context.runner.forces(batch_loads)) batch_loops();
        run_if(is_for_gpus && target != TuneFor::Amd, stage_tables);
        run(narrow_accesses);
    }

    /// A driver optimizes the code again, and may do worse with a form that it does not expect. So the tuned
    /// form must beat what a driver would have made of the plain one.
    void tune_if_it_pays() {
        prepare();
        bool changed = run(unstage_shared);
        changed |= run(nest_switches);
        changed |= run(separate_arrays);
        changed |= run(expand_bit_fields);
        if (changed) tidy();
        if (is_callback()) return unwrap();

        const Draft plain = save();
        set_reach(Reach::All);
        const bool is_like_driver = restructure();
        if (context.aims.hoists || context.runner.forces_any() || context.runner.skips(keep_plain_form)) {
            shape_for_words();
            return lower();
        }

        const Function imitation = is_like_driver ? function : imitate(plain);
        Demands imitated(context, imitation);
        const bool asks = is_like_driver && is_worth_asking();
        shape_for_words();
        const bool may_gain =
            !asks || !waits_for_memory(target, imitated) || spares_memory(imitation, imitated);
        if (may_gain) lower();
        if (context.has_retyped) return;

        // A loop over a table of constants may unroll to far less than it was, which then spares the driver
        // work.
        const bool collapses =
            plain.function.has(Op::Loop) && imitation.size() < plain.function.size() / 5 * 3;
        const auto go_back = [&] {
            restore(plain);
            if (collapses) {
                function = imitation;
                revision = ++last_revision;
            }
            set_reach(Reach::Plain);
            unwrap();
            return true;
        };
        if (context.runner.is_out_of_time()) return void(go_back());
        context.runner.run(keep_plain_form, context.module, &function, [&] {
            Demands written(context, plain.function);
            Demands tuned(context, function);
            return !(may_gain && !is_same_code(function, imitation) &&
                     is_clear_gain(target, written, imitated, tuned)) &&
                   go_back();
        });
    }

    /// A loop is batched only if its bound lies before it, which the plain form leaves to the driver.
    void batch_loops() {
        if (!function.has(Op::Loop)) return;
        const Draft before = save();
        run(hoist_invariants);
        if (!run(batch_loads)) restore(before);
    }

    void imitate_driver() {
        set_reach(Reach::Driver);
        prepare();
        unwrap();
    }

    /// What a driver makes of an earlier form.
    Function imitate(const Draft& plain) {
        const Draft present = save();
        const bool was_untidy = context.is_untidy;
        restore(plain);
        set_reach(Reach::Driver);
        tidy();
        Function imitation = std::move(function);
        restore(present);
        set_reach(Reach::All);
        context.is_untidy = was_untidy;
        return imitation;
    }

    Draft save() const { return {function, context.module.explanations, context.budget, revision}; }
    void restore(const Draft& draft) {
        function = draft.function;
        context.module.explanations = draft.explanations;
        context.budget = draft.budget;
        revision = draft.revision;
    }

    /// A driver inlines such a function with arguments of which it knows more than we do.
    bool is_callback() const {
        return function.is_root &&
               std::ranges::count(context.module.entry_points, function.self, &EntryPoint::function) == 0;
    }

    void tune() {
        restructure();
        shape_for_words();
        lower();
    }

    /// Unrolls, flattens and hoists. Returns whether a driver would have done the same.
    bool restructure() {
        bool has_unstaged = false;
        // A loop that fills shared memory shows what each element holds only until it is unrolled.
        if (function.has(Op::ControlBarrier) && function.has(Op::Loop)) {
            remove_variables();
            run(simplify);
            has_unstaged = run(unstage_shared);
        }
        prepare();
        return !has_unstaged && !has_found_winners;
    }

    /// Whether to ask the model before the dear passes. Within bounds, the last of those can merge accesses
    /// too.
    bool is_worth_asking() const {
        return function.size() > kLeastSizeToAsk && !context.module.assumes_in_bounds &&
               !context.runner.watch().search;
    }

    /// Takes arrays, vectors and branches apart, so that the passes on words can see through them.
    void shape_for_words() {
        bool changed = run(unstage_shared);
        if (is_for_speed && run(select_elements)) {
            remove_variables();
            changed = true;
        }
        if (is_for_speed) changed |= run(split_vectors);
        changed |= run_if(is_for_gpus, flatten_divergent);
        if (changed) tidy();
        // Where the lanes of a subgroup disagree on the count, the copies are slower than the loop.
        if (run_if(false, unroll_short_loops)) tidy();
        for (int round = 0; is_for_speed && round < kMaxSplits && run(split_cases); ++round) tidy();

        has_words = computes_words(context.module, function) && is_shallow(function);
        if (has_words) simplify_words();
    }

    /// Merges accesses, and says whether enough have gone since `earlier` for the function to become a gain.
    bool spares_memory(const Function& earlier, Demands& its_demands) {
        if (has_words) merge_accesses();
        Demands present(context, function);
        return context.has_retyped || (count_accesses(function) < count_accesses(earlier) &&
                                       may_become_gain(target, its_demands, present));
    }

    void lower() {
        if (has_words) lower_words();
        unwrap();
        if (!is_for_speed) return;

        const bool is_literal = target == TuneFor::Literal;
        for (int round = 0;
             round < kMaxUnswitches && run_if(is_literal || target == TuneFor::Nvidia, unswitch_loops);
             ++round)
            tidy();
        run_if(is_literal, count_products);
        run_if(run(make_branches) || is_literal, sink_values);
    }

    void prepare() {
        context.is_untidy |=
            !std::exchange(is_prepared, true) ||
            std::ranges::any_of(function.all(), [&](Index index) { return !function[index].is_simplest; });
        remove_variables();
        tidy();
    }

    void prepare_variants() {
        reach = Reach::Plain;
        prepare();
        if (run(remove_blocks)) tidy();
    }

    /// Removes the ASSUMEs and the blocks, which no output has.
    void unwrap() {
        const bool changed = !context.aims.keeps_assumptions && run(drop_assumptions);
        if (changed || context.is_untidy) tidy();
        if (run(remove_blocks)) tidy();
        if (!context.aims.hoists) run(reorder_matrices);
    }

    bool remove_variables() {
        bool changed = run(split_variables);
        changed |= run(promote_variables);
        return run(read_in_place) || changed;
    }

    /// The passes that make work for each other, until none has any.
    void tidy() {
        for (int round = 0; round < kMaxRounds; ++round) {
            if (context.is_untidy) run(simplify);
            const Index size = function.size();
            bool changed = run(flatten_assumptions);
            changed |= run(nest_early_exits);
            changed |= run(forward_memory);
            changed |= run(remove_dead_lanes);
            if (is_for_speed && reach == Reach::All && run(find_winners)) changed = has_found_winners = true;
            changed |= run(reach == Reach::Plain ? join_conditions : make_selects);
            if (reach != Reach::Plain) changed |= run(unroll_loops);
            changed |= remove_variables();
            if (reach != Reach::Plain) changed |= run(hoist_invariants);
            if ((!changed && !context.is_untidy) || context.runner.is_out_of_time()) return;
            if (size > kLargeFunction && function.size() > size - size / 5) break;
        }
        if (context.is_untidy) run(simplify);
    }

    /// On 32-bit integers: what rests on ASSUMEs and ranges, and then what suits a machine.
    void lower_words() {
        run(pick_weights);
        run(apply_shared_rules);
        if (context.aims.hoists) run(apply_host_rules);
        merge_accesses();
        if (!run(see_through_branches)) run(synthesize_bits);
        if (run(make_tables)) run(synthesize_bits);
        run_if(is_for_gpus, vectorize_accesses);
        run_if(is_for_gpus, expand_bit_fields);
        run(drop_unused_masks);
        run(apply_machine_rules);
        // It would mix what the host can compute with the rest.
        if (!context.aims.hoists) run(share_terms);
        const Search& search = context.runner.watch().search;
        if (search && context.runner.run(search_words, context.module, &function,
                                         [&] { return search(context, function); }))
            revision = ++last_revision;
        const bool forwarded = run(forward_memory);
        const bool hoisted = run(hoist_invariants);
        run_if(is_for_gpus && !context.aims.hoists, share_reciprocals);
        context.is_untidy |= forwarded || hoisted;
    }

    void simplify_words() {
        // When the number of constructs and accesses to memory changes, `tidy` may have work.
        const auto count_structure = [&] {
            return std::ranges::count_if(function.code, [](const Inst& inst) {
                return inst.effect >= Effect::Reads || inst.op == Op::AccessChain;
            });
        };
        for (int round = 0; round < kMaxWordRounds; ++round) {
            const Index size = function.size();
            const std::ptrdiff_t structure = count_structure();
            run(apply_range_rules);
            run(drop_unused_bits);
            if (context.is_untidy || count_structure() != structure) tidy();
            if (function.size() >= size - size / 64) return;
        }
    }

    void merge_accesses() {
        // Regrouping shows some runs of bytes, and hides others.
        bool changed = run(merge_byte_loads);
        if (changed) run(synthesize_bits);
        run(regroup_sums);
        // Equal addresses now have one spelling.
        if (run(forward_memory)) simplify_words();
        changed |= run(merge_byte_loads);
        changed |= run(widen_buffers);
        if (!changed) return;
        run(synthesize_bits);
        simplify_words();
        run(regroup_sums);
    }
};

}  // namespace

void prepare_callee(Context& context, Function& function) { Stages{context, function}.prepare(); }

void prepare_for_variants(Context& context, Function& function) {
    Stages{context, function}.prepare_variants();
}

void optimize_function(Context& context, Function& function) { Stages{context, function}.run_all(); }

}  // namespace whittle::passes
