// Moves what is the same in every round out of its loop, and out of the loops around that.
//
//   for (...) use(a * b);   =>   t = a * b;  for (...) use(t);
//
// What is under a branch stays: it may run rarely. What can be undefined moves only if the first round surely
// runs it.
#include "analysis/cost_model.hpp"
#include "analysis/loops.hpp"
#include "analysis/memory.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr std::size_t kMaxWritesChecked = 16;

/// By loop: the instructions to put before it, in order.
using Moves = std::map<Index, std::vector<Index>>;

class Planner {
public:
    Planner(Context& context, const View& view)
        : context_(context), view_(view), function_(view.function()), is_moved_(function_.size()) {}

    Moves plan() {
        Index depth = 0;
        for (const Index index : function_.all()) {
            const Op op = function_[index].op;
            if (op == Op::Loop) plan_loop(index, depth == 0);
            if (opens_construct(op)) ++depth;
            if (op == Op::End) --depth;
            if (depth == 0 && op == Op::Load) note_read(index);
        }
        return std::move(moves_);
    }

private:
    /// The loop's effects, or nothing if it has too many.
    std::optional<std::vector<Index>> writes_in(Range loop) const {
        std::vector<Index> writes;
        for (const Index index : loop) {
            if (function_[index].effect != Effect::Writes) continue;
            if (writes.size() == kMaxWritesChecked) return std::nullopt;
            writes.push_back(index);
        }
        return writes;
    }

    /// Where the member of a uniform block that a load reads begins.
    std::optional<std::uint32_t> member_offset(Index load) const {
        const Ref pointer = function_.args(load)[0];
        if (view_.type(pointer).storage != StorageClass::Uniform || !view_.is_access_chain(pointer) ||
            view_.arg_count(pointer) < 2 || !view_.arg(pointer, 0).is_global())
            return std::nullopt;
        const std::optional<std::uint64_t> member = view_.module().scalar(view_.arg(pointer, 1));
        return member ? context_.decorations().find(view_.type(view_.arg(pointer, 0)).element,
                                                    spirv::Decoration::Offset, static_cast<Index>(*member))
                      : std::nullopt;
    }

    void note_read(Index load) {
        if (const std::optional<std::uint32_t> offset = member_offset(load)) {
            std::uint32_t& reach = reach_[view_.root(function_.args(load)[0]).bits()];
            reach = std::max(reach, view_.module().assumes_in_bounds ? ~0U : *offset);
        }
    }

    /// A member of a uniform block can be read early if the shader has read a later one anyway: the host may
    /// have bound no more than what is read.
    bool is_bound_uniform(Index index) const {
        if (function_[index].op != Op::Load || !is_in_bounds(view_, function_.args(index)[0])) return false;
        const auto reach = reach_.find(view_.root(function_.args(index)[0]).bits());
        return reach != reach_.end() && member_offset(index).value_or(~0U) < reach->second;
    }

    bool can_move(Index index, Range loop, bool is_certain,
                  const std::optional<std::vector<Index>>& writes) const {
        const Inst& inst = function_[index];
        const RefSpan args = function_.args(index);
        if (inst.effect > Effect::Reads || is_moved_[index] != 0) return false;
        for (const Ref arg : args) {
            if (loop.contains(arg) && is_moved_[arg.index()] == 0) return false;
        }
        if (view_.module().type(inst.type).kind == TypeKind::Handle) return false;
        if (inst.effect == Effect::Pure) return true;
        if (inst.effect == Effect::Partial) return is_certain || is_bound_uniform(index);
        return inst.effect == Effect::Reads && !is_convergent(inst) && is_certain && writes &&
               std::ranges::none_of(*writes,
                                    [&](Index write) { return analysis::may_change(view_, write, args[0]); });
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
        const std::optional<std::vector<Index>> writes = writes_in(loop);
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
            if (can_move(index, loop, runs, writes)) {
                is_moved_[index] = 1;
                moved.push_back(index);
                if (runs && is_outermost && inst.op == Op::Load) note_read(index);
            }
            index = inst.op == Op::Loop ? index + 1 : function_.next(index);
        }
        if (std::any_of(moved.begin(), moved.end(),
                        [&](Index index) { return analysis::price_of(view_, index) != 0; })) {
            moves_[opener] = std::move(moved);
        } else {
            for (const Index index : moved) is_moved_[index] = 0;
        }
    }

    Context& context_;
    const View& view_;
    const Function& function_;
    std::vector<std::uint8_t> is_moved_;
    // By uniform block: the offset up to which every path so far has shown it to be bound.
    std::map<std::uint32_t, std::uint32_t> reach_;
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
    if (!function.has(Op::Loop)) return false;
    const View view(context.module, function);
    const Moves moves = Planner(context, view).plan();
    return !moves.empty() && rewrite<Hoister>(context, function, moves);
}

}  // namespace whittle::passes
