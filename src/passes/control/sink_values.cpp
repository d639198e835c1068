// Computes a value only on the way that needs it.
//
//   t = dear();  if (c) use(t);        =>   if (c) use(dear());
//   t = dear();  if (c) return;  use(t)  =>   if (c) return;  use(dear());
#include "analysis/cost_model.hpp"
#include "analysis/memory.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kFarthest = 64;
constexpr std::ptrdiff_t kMaxWritesPassed = 16;

/// The regions of a function, as a tree. What follows a construct that may leave is a region of its own.
class Regions {
public:
    explicit Regions(const Function& function) : of(function.size()) {
        std::vector<Index> outer;
        Index current = 0;
        std::vector<Index> reach{0};  // for each open construct: the furthest that a jump within it goes
        for (const Index index : function.all()) {
            const Inst& inst = function[index];
            of[index] = current;
            if (inst.op == Op::Jump || inst.op == Op::Return || inst.op == Op::ReturnValue ||
                inst.op == Op::Kill || inst.op == Op::TerminateInvocation)
                reach.back() = std::max(reach.back(), inst.op == Op::Jump ? inst.link : function.size());
            if (opens_construct(inst.op)) {
                outer.push_back(current);
                reach.push_back(0);
            }
            if (inst.op == Op::End) {
                const Index furthest = reach.back();
                reach.pop_back();
                reach.back() = std::max(reach.back(), furthest);
                current = outer.back();
                outer.pop_back();
                if (furthest > index) current = open(current, function.phis(index).last, false);
            } else if (opens_construct(inst.op) || inst.op == Op::Else || inst.op == Op::Case ||
                       inst.op == Op::Continue) {
                current = open(outer.back(), function.phis(index).last,
                               inst.op == Op::Loop || inst.op == Op::Continue);
            }
        }
    }

    struct Region {
        Index parent = 0;
        Index depth = 0;
        Index first = 0;
        bool repeats = false;
    };

    Index common(Index a, Index b) const {
        for (Index steps = 0; a != b; ++steps) {
            if (steps == kFarthest) return 0;
            Index& deeper = all[a].depth >= all[b].depth ? a : b;
            deeper = all[deeper].parent;
        }
        return a;
    }

    /// The deepest region on the way from `from` down to `to` that is in no further loop.
    Index descend(Index from, Index to) const {
        Index best = to;
        for (Index steps = 0; all[to].depth > all[from].depth; to = all[to].parent) {
            if (++steps == kFarthest) return from;
            if (all[to].repeats) best = all[to].parent;
        }
        return to == from ? best : from;
    }

    std::vector<Index> of;
    std::vector<Region> all{{}};

private:
    Index open(Index parent, Index first, bool repeats) {
        all.push_back({parent, all[parent].depth + 1, first, repeats});
        return static_cast<Index>(all.size() - 1);
    }
};

bool can_move(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    const bool is_fetch =
        inst.effect == Effect::Reads && traits(inst.op).reads_texels && !is_convergent(inst);
    return (inst.effect <= Effect::Partial || is_fetch) && inst.type &&
           view.module().type(inst.type).kind != TypeKind::Handle;
}

/// Whether an instruction gives the same at `target`. `writes` are all the function's, in order.
bool can_wait(const View& view, const std::vector<Index>& writes, Index index, Index target) {
    if (view.function()[index].effect != Effect::Reads) return true;
    const auto first = std::ranges::lower_bound(writes, index);
    const auto last = std::lower_bound(first, writes.end(), target);
    return last - first <= kMaxWritesPassed && std::none_of(first, last, [&](Index write) {
               return analysis::may_change(view, write, view.function().args(index)[0]);
           });
}

/// By the instruction that they go before, in order.
using Moves = std::map<Index, std::vector<Index>>;

Moves plan_moves(const View& view) {
    constexpr Index kUnused = ~Index{0};
    const Function& function = view.function();
    const Regions regions(function);
    std::vector<Index> wanted(function.size(), kUnused);
    // A derivative needs its operand in the neighbours too, which may have left.
    std::vector<bool> feeds_derivative(function.size());
    const auto use = [&](Ref value, Index region, bool is_shared) {
        if (!value.is_local()) return;
        Index& place = wanted[value.index()];
        place = place == kUnused ? region : regions.common(place, region);
        if (is_shared) feeds_derivative[value.index()] = true;
    };
    std::vector<Index> writes;
    for (const Index index : function.all()) {
        if (function[index].effect == Effect::Writes) writes.push_back(index);
        if (function[index].op != Op::Loop) continue;
        for (const Index phi : function.phis(index)) {
            for (const Ref arg : function.args(phi)) use(arg, 0, false);
        }
    }
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        for (const Index phi :
             inst.op == Op::Jump || inst.op == Op::Repeat ? function.phis(inst.link) : Range{}) {
            if (function.edge(index) < function[phi].count)
                use(function.args(phi)[function.edge(index)], regions.of[index], false);
        }
        for (const Index phi : inst.op == Op::Case ? function.phis(index) : Range{})
            use(function.args(phi)[0], 0, false);
    }
    Moves moves;
    bool pays = false;
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        Index place = regions.of[index];
        if (wanted[index] != kUnused && can_move(view, index) && !feeds_derivative[index])
            place = regions.descend(place, wanted[index]);
        if (place != regions.of[index] && !can_wait(view, writes, index, regions.all[place].first))
            place = regions.of[index];
        if (place != regions.of[index]) {
            moves[regions.all[place].first].push_back(index);
            pays = pays || analysis::price_of(view, index) != 0;
        }
        for (const Ref arg : function.args(index)) {
            if (inst.op != Op::Phi || feeds_derivative[index])
                use(arg, place, feeds_derivative[index] || is_convergent(inst));
        }
    }
    for (auto& [first, moved] : moves) std::ranges::reverse(moved);
    return pays ? moves : Moves{};
}

class Sinker : public Rewriter {
public:
    Sinker(Builder& out, const Function& source, const Moves& moves)
        : Rewriter(out, source), moves_(moves), is_moved_(source.size()) {
        may_swap_arms_ = false;
        for (const auto& [first, moved] : moves) {
            for (const Index index : moved) is_moved_[index] = true;
        }
    }

private:
    void visit(Index index) override {
        if (const auto found = moves_.find(index); found != moves_.end()) {
            for (const Index moved : found->second) {
                out_.set_location(source_[moved].location);
                copy(moved);
            }
            out_.set_location(source_[index].location);
        }
        if (!is_moved_[index]) copy(index);
    }

    const Moves& moves_;
    std::vector<bool> is_moved_;
};

}  // namespace

bool sink_values(Context& context, Function& function) {
    if (!function.has(Op::End)) return false;
    const Moves moves = plan_moves(View(context.module, function));
    return !moves.empty() && rewrite<Sinker>(context, function, moves);
}

}  // namespace whittle::passes
