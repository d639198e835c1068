// Runs several rounds of a loop that only reads memory as one, so that the loads of all of them are in flight
// together. A second loop runs the rounds that are left.
//
//   for (i = first; i < n; i += 32) sum += a[i];
//   =>   for (i = first; i < n && i + 32 < n; i += 64) { sum += a[i];  sum += a[i + 32]; }
//        for (; i < n; i += 32) sum += a[i];
#include "analysis/fixed_values.hpp"
#include "analysis/loops.hpp"
#include "analysis/memory.hpp"
#include "analysis/patterns.hpp"
#include "passes/rewrite.hpp"

#include <bit>
#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMostRounds = 8;
/// The instructions and the loads of one batch.
constexpr Index kLargestBatch = 400;
constexpr Index kMostLoads = 16;

struct Batch {
    Index counter = 0;
    Ref step;
    Index test = 0;
    Index rounds = 0;
};

/// How often the rest of a round loads from a buffer; 0 if it does what rounds must not do side by side.
Index count_loads(const View& view, Index loop, Index test) {
    const Function& function = view.function();
    const Index next = function[loop].link;
    Index loads = 0;
    for (const Index index : Range{function.next(test), next - 1}) {
        const Inst& inst = function[index];
        const analysis::Space space =
            inst.op == Op::Load ? analysis::space_of(view, function.args(index)[0]) : analysis::Space::Other;
        // A loop that indexes a private array is short, and a driver unrolls all of it.
        if (inst.op == Op::Loop || is_convergent(inst) || (inst.op == Op::Jump && inst.link >= next) ||
            inst.effect == Effect::Writes || space == analysis::Space::Function)
            return 0;
        loads += inst.effect == Effect::Reads && space == analysis::Space::Resource ? 1U : 0U;
    }
    return loads;
}

std::optional<Batch> plan_batch(const View& view, Index loop) {
    const Function& function = view.function();
    const Range phis = function.phis(loop);
    const Index next = function[loop].link;
    const Range whole{loop, function.end_of(loop)};
    const Index test = phis.last + 1;
    // Any other control forbids unrolling, or may promise a count that the second loop would not have.
    const auto allowed = static_cast<std::uint32_t>(spirv::LoopControl::Unroll);
    if ((view.module().word(function.args(loop)[0]) & ~allowed) != 0 || !function.ends_in_jump(loop, next) ||
        whole.last != next + 2 || view.can_exit(next + 1) || function.edges(whole.last) != 1 ||
        !analysis::LoopRunner(view, loop).is_exit_test(test) || function[test].link != test + 2 ||
        function.args(test)[0] != Ref::local(phis.last) || !traits(function[phis.last].op).is_comparison)
        return std::nullopt;
    const RefSpan sides = function.args(phis.last);
    const Ref counter = phis.contains(sides[0]) ? sides[0] : sides[1];
    if (!phis.contains(counter) || whole.contains(sides[0]) == whole.contains(sides[1])) return std::nullopt;
    const Ref sum = analysis::skip_sign_casts(view, view.arg(counter, 1));
    if (analysis::plain_op(view, sum) != Op::IAdd || !view.attrs(counter).empty()) return std::nullopt;
    const Index side = view.arg(sum, 0) == counter ? 0 : 1;
    const Ref step = view.arg(sum, 1 - side);
    const Index loads = count_loads(view, loop, test);
    // A loop that takes single steps is often short, and a driver runs four of its rounds as one by itself.
    if (view.module().scalar(step) == 1U || view.arg(sum, side) != counter || whole.contains(step) ||
        loads == 0)
        return std::nullopt;
    const Index rounds =
        std::bit_floor(std::min({kMostRounds, kLargestBatch / whole.size(), kMostLoads / loads}));
    return rounds > 1 ? std::optional(Batch{counter.index(), step, test, rounds}) : std::nullopt;
}

class Batcher : public Rewriter {
public:
    Batcher(Builder& out, const Function& source, const std::map<Index, Batch>& batches)
        : Rewriter(out, source), batches_(batches) {}

private:
    void visit(Index index) override {
        const auto found = batches_.find(index);
        if (found == batches_.end()) return copy(index);
        out_.explain("the loads of several rounds are issued together");
        vars_.clear();
        for (const Index phi : source_.phis(index)) {
            vars_.push_back(out_.make_var(source_[phi].type, source_[phi].attrs));
            out_.set(vars_.back(), map(source_.args(phi)[0]));
        }
        emit_loop(index, found->second, found->second.rounds);
        emit_loop(index, found->second, 1);
        begin_round(index);
        for (const Var var : vars_) out_.retire(var);
        const Index end = source_.end_of(index);
        pass_phis(end, 0);
        take_phis(end);
    }

    /// Defines the phis, and the test that follows them.
    void begin_round(Index loop) {
        const Range phis = source_.phis(loop);
        for (const Index phi : phis) define(phi, out_.get(vars_[phi - phis.first]));
        copy(phis.last);
    }

    /// The loop's own test, on each of the counter's next values: no sum is assumed not to wrap.
    Ref all_rounds_run(Index loop, const Batch& batch, Index rounds) {
        const Ref condition = source_.args(batch.test)[0];
        Ref all = module_.boolean(true);
        begin_round(loop);
        for (Index round = 0; round < rounds; ++round) {
            const Ref runs = source_.is_negated(batch.test)
                                 ? map(condition)
                                 : out_.emit(Op::LogicalNot, module_.bool_type(), {map(condition)});
            all = out_.emit(Op::LogicalAnd, module_.bool_type(), {all, runs});
            define(batch.counter, out_.emit(Op::IAdd, source_[batch.counter].type,
                                            {map(Ref::local(batch.counter)), map(batch.step)}));
            copy(condition.index());
        }
        return all;
    }

    void emit_loop(Index loop, const Batch& batch, Index rounds) {
        const Refs as_it_is{Ref::literal(static_cast<Index>(spirv::LoopControl::DontUnroll))};
        const Label exit = out_.begin_loop(rounds > 1 ? RefSpan(as_it_is) : source_.args(loop), vars_);
        out_.begin_if(all_rounds_run(loop, batch, rounds), true);
        out_.jump(exit);
        out_.begin_else();
        out_.end();
        for (Index round = 0; round < rounds; ++round) {
            begin_round(loop);
            copy_range({source_.next(batch.test), source_[loop].link - 1});
            Refs values;
            for (const Index phi : source_.phis(loop)) values.push_back(map(source_.args(phi)[1]));
            for (std::size_t i = 0; i < vars_.size(); ++i) out_.set(vars_[i], values[i]);
        }
        out_.begin_continue();
        out_.repeat(module_.boolean(true), false);
        out_.end();
    }

    const std::map<Index, Batch>& batches_;
    std::vector<Var> vars_;  // by phi
};

}  // namespace

bool batch_loads(Context& context, Function& function) {
    const View view(context.module, function);
    std::optional<analysis::FixedValues> fixed;
    std::map<Index, Batch> batches;
    for (const Index loop : function.all()) {
        const std::optional<Batch> batch =
            function[loop].op == Op::Loop ? plan_batch(view, loop) : std::nullopt;
        if (!batch) continue;
        if (!fixed) fixed.emplace(view);
        if (!fixed->is_unrolled(loop) &&
            context.spend(std::size_t{batch->rounds} * (function.end_of(loop) - loop)))
            batches.emplace(loop, *batch);
    }
    return !batches.empty() && rewrite<Batcher>(context, function, batches);
}

}  // namespace whittle::passes
