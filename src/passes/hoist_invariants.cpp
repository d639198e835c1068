// Moves what is the same in every round out of its loop, and out of the loops around that.
//
//   for (...) use(a * b);   =>   t = a * b;  for (...) use(t);
//
// What is under a branch stays: it may run rarely. What can be undefined moves only if the first round surely
// runs it.
#include "analysis/loops.hpp"
#include "analysis/memory.hpp"
#include "analysis/uses.hpp"
#include "passes/cost.hpp"
#include "passes/rewrite.hpp"

#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr std::size_t kMaxStoresChecked = 16;

/// By loop: the instructions to put before it, in order.
using Moves = std::map<Index, std::vector<Index>>;

class Planner {
public:
    explicit Planner(const View& view)
        : view_(view), function_(view.function()), is_moved_(function_.size()) {}

    Moves plan() {
        Index depth = 0;
        for (const Index index : function_.all()) {
            const Op op = function_[index].op;
            if (op == Op::Loop) plan_loop(index, depth == 0);
            if (opens_construct(op)) ++depth;
            if (op == Op::End) --depth;
            if (depth == 0 && op == Op::Load) bound_.insert(view_.root(function_.args(index)[0]).bits());
        }
        return std::move(moves_);
    }

private:
    /// The loop's stores, or nothing if it has other effects or too many.
    std::optional<std::vector<Ref>> stores_in(Range loop) const {
        std::vector<Ref> pointers;
        for (const Index index : loop) {
            if (function_[index].effect != Effect::Writes || traits(function_[index].op).is_terminator)
                continue;
            if (!analysis::is_plain_store(view_, index) || pointers.size() == kMaxStoresChecked)
                return std::nullopt;
            pointers.push_back(function_.args(index)[0]);
        }
        return pointers;
    }

    /// A member of a uniform block can be read early if the shader has read that block anyway.
    bool is_bound_uniform(Index index) const {
        if (function_[index].op != Op::Load) return false;
        const Ref pointer = function_.args(index)[0];
        const Ref block = view_.root(pointer);
        return is_in_bounds(view_, pointer) &&
               view_.module().type(view_.type(block).element).kind == TypeKind::Struct &&
               bound_.contains(block.bits());
    }

    bool can_move(Index index, Range loop, bool is_certain,
                  const std::optional<std::vector<Ref>>& stores) const {
        const Inst& inst = function_[index];
        const RefSpan args = function_.args(index);
        if (is_moved_[index] || view_.module().type(inst.type).kind == TypeKind::Handle) return false;
        if (std::any_of(args.begin(), args.end(),
                        [&](Ref arg) { return loop.contains(arg) && !is_moved_[arg.index()]; }))
            return false;
        if (inst.effect == Effect::Pure) return true;
        if (inst.effect == Effect::Partial) return is_certain || is_bound_uniform(index);
        return inst.op == Op::Load && inst.effect == Effect::Reads && is_certain && stores &&
               std::none_of(stores->begin(), stores->end(),
                            [&](Ref store) { return analysis::may_alias(view_, store, args[0]); });
    }

    /// Whether control surely comes out at the end of a construct.
    bool always_completes(Index opener) const {
        const Index end = function_.end_of(opener);
        for (const Index index : Range{opener, end}) {
            const Inst& inst = function_[index];
            if (inst.op == Op::Jump
                    ? inst.link > end
                    : inst.op != Op::Repeat && inst.effect == Effect::Writes && inst.op != Op::Store) {
                return false;
            }
        }
        return true;
    }

    void plan_loop(Index opener, bool is_outermost) {
        const Range loop{opener, function_.end_of(opener)};
        if (function_.edges(function_[opener].link) == 0) return;
        const std::optional<std::vector<Ref>> stores = stores_in(loop);
        analysis::LoopRunner first_round(view_, opener);
        std::vector<Index> moved;
        bool is_certain = true;
        Index inner_loops = 0;
        for (Index index = function_.phis(opener).last; index < loop.last;) {
            const Inst& inst = function_[index];
            if (inner_loops == 0 && is_certain &&
                (opens_construct(inst.op) || inst.effect == Effect::Writes)) {
                is_certain = inst.op == Op::Store ||
                             (first_round.is_exit_test(index) && first_round.leaves(index) == false) ||
                             (opens_construct(inst.op) && always_completes(index));
            }
            if (inst.op == Op::Loop) ++inner_loops;
            if (inst.op == Op::End) --inner_loops;
            const bool runs = is_certain && inner_loops == 0;
            if (can_move(index, loop, runs, stores)) {
                is_moved_[index] = true;
                moved.push_back(index);
                if (runs && is_outermost && inst.op == Op::Load)
                    bound_.insert(view_.root(function_.args(index)[0]).bits());
            }
            index = inst.op == Op::Loop ? index + 1 : function_.next(index);
        }
        if (std::any_of(moved.begin(), moved.end(),
                        [&](Index index) { return cost_of(view_, index) != 0; })) {
            moves_[opener] = std::move(moved);
        } else {
            for (const Index index : moved) is_moved_[index] = false;
        }
    }

    const View& view_;
    const Function& function_;
    std::vector<bool> is_moved_;
    std::set<std::uint32_t> bound_;  // the variables that every path so far has read
    Moves moves_;
};

class Hoister : public Rewriter {
public:
    Hoister(Builder& out, const Function& source, const Moves& moves)
        : Rewriter(out, source), moves_(moves) {}

private:
    void visit(Index index) override {
        if (is_defined(index)) return;
        const auto moved = source_[index].op == Op::Loop ? moves_.find(index) : moves_.end();
        if (moved != moves_.end()) {
            for (const Index inner : moved->second) copy_range({inner, inner + 1});
            out_.set_location(source_[index].location);
        }
        copy(index);
    }

    const Moves& moves_;
};

}  // namespace

bool hoist_invariants(Context& context, Function& function) {
    if (!analysis::contains(function, Op::Loop)) return false;
    const View view(context.module, function);
    const Moves moves = Planner(view).plan();
    return !moves.empty() && rewrite<Hoister>(context, function, moves);
}

}  // namespace whittle::passes
