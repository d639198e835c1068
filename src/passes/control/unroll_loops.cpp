// Unrolls a loop whose count is constant, where that removes work or lets a private array be split.
//
//   for (i = 0; i < 2; ++i) s += a[i] << i;   =>   s += a[0];  s += a[1] << 1;
#include "analysis/loops.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"
#include "support/error.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

// The most instructions that a loop may grow to.
constexpr std::size_t kMaxSize = 256;
constexpr std::size_t kMaxSizeIfWanted = 4096;  // it frees an array, or the source asks for it
/// The most instructions that are copied for it, counting those that fold away.
constexpr std::size_t kMaxWork = 16384;
/// The labels, branches and merge instruction of a loop.
constexpr std::size_t kLoopOverhead = 7;

/// What is left of one round once its constants are folded.
struct Estimate {
    std::size_t size = 0;
    std::size_t residue = 0;
    bool frees_array = false;
};

class Planner {
public:
    Planner(Context& context, const Function& function)
        : context_(context),
          function_(function),
          view_(context.module, function),
          is_constant_(function.size()) {}

    /// By instruction: how many rounds to copy, for the loops to unroll. Only an outermost one of those is
    /// chosen; the loops within it may have constant counts afterwards.
    std::vector<Index> plan(std::vector<Index>& last_uses) {
        std::vector<Index> rounds;
        for (Index index = 1; index < function_.size(); ++index) {
            if (function_[index].op != Op::Loop) continue;
            const Index count = choose(index, last_uses);
            if (count == 0) continue;
            rounds.resize(function_.size());
            rounds[index] = count;
            index = function_.end_of(index);
        }
        return rounds;
    }

private:
    Index choose(Index loop, std::vector<Index>& last_uses) {
        const std::uint32_t control = context_.module.word(function_.args(loop)[0]);
        if ((control & static_cast<std::uint32_t>(spirv::LoopControl::DontUnroll)) != 0) return 0;
        const Range range{loop, function_.end_of(loop) + 1};
        const std::size_t work = std::min(kMaxWork, context_.budget);
        const auto limit = static_cast<Index>(std::min<std::size_t>(work / range.size(), 260));
        const std::optional<Index> rounds = analysis::LoopRunner(view_, loop).count_rounds(limit);
        if (!rounds) return 0;

        // A test at the top ends the last round before it has done anything.
        const Estimate one = estimate(loop);
        const std::size_t full_rounds = view_.can_exit(range.last - 2) ? *rounds : *rounds - 1;
        const std::size_t size = one.residue * full_rounds;
        const bool is_wanted =
            one.frees_array || (control & static_cast<std::uint32_t>(spirv::LoopControl::Unroll)) != 0;
        const std::size_t allowed = context_.level == Level::Size
                                        ? one.size + kLoopOverhead + (one.frees_array ? 2 * full_rounds : 0)
                                    : is_wanted ? kMaxSizeIfWanted
                                                : kMaxSize;
        if (size > allowed && full_rounds > 1) return 0;
        if (last_uses.empty()) last_uses = analysis::last_uses(function_);
        return analysis::can_rejoin_escapes(view_, range, last_uses) &&
                       context_.spend(range.size() * full_rounds)
                   ? *rounds
                   : 0;
    }

    bool is_constant(Ref value, Range loop) const {
        return loop.contains(value) ? is_constant_[value.index()]
                                    : value.is_literal() || context_.module.is_constant(value);
    }

    bool all_constant(RefSpan values, Range loop) const {
        return std::all_of(values.begin(), values.end(), [&](Ref value) { return is_constant(value, loop); });
    }

    /// Assumes that each phi that starts as a constant stays one, and drops those that do not.
    void find_constants(Index loop, Range range) {
        const Range phis = function_.phis(loop);
        for (const Index phi : phis) is_constant_[phi] = context_.module.is_constant(function_.args(phi)[0]);
        bool is_settled = false;
        for (int round = 0; round < 3 && !is_settled; ++round) {
            for (const Index index : Range{phis.last, range.last}) {
                const Inst& inst = function_[index];
                RefSpan args = function_.args(index);
                if (view_.is_access_chain(Ref::local(index)) && is_table(args[0])) args = args.subspan(1);
                is_constant_[index] = inst.effect <= Effect::Partial && all_constant(args, range);
            }
            is_settled = true;
            for (const Index phi : phis) {
                if (!is_constant_[phi] || is_constant(function_.args(phi)[1], range)) continue;
                is_constant_[phi] = is_settled = false;
            }
        }
    }

    bool is_table(Ref pointer) const {
        return pointer.is_global() && context_.module.global(pointer).is_read_only;
    }

    Estimate estimate(Index loop) {
        const Range range{loop, function_.end_of(loop)};
        find_constants(loop, range);
        Estimate result;
        result.size = function_.phis(loop).size();
        for (const Index index : Range{function_.phis(loop).last, range.last}) {
            const Inst& inst = function_[index];
            const RefSpan args = function_.args(index);
            if (inst.op == Op::If || inst.op == Op::Switch || inst.op == Op::Loop) {
                const bool is_exit = inst.op == Op::If && inst.link == index + 2 &&
                                     function_.edges(function_.end_of(index)) == 1;
                const std::size_t size = is_exit ? 2 : kLoopOverhead;
                result.size += size;
                if (inst.op == Op::Loop || !is_constant(args[0], range)) result.residue += is_exit ? 4 : size;
            }
            if (inst.effect == Effect::Control && inst.op != Op::Phi) continue;
            ++result.size;
            const Ref pointer = inst.op == Op::Load || inst.op == Op::Store ? args[0] : Ref::local(index);
            const bool goes_with_array = range.contains(pointer) && view_.is_access_chain(pointer) &&
                                         view_.root(pointer).is_local() &&
                                         view_.op(view_.root(pointer)) == Op::Variable &&
                                         all_constant(function_.args(pointer.index()).subspan(1), range);
            result.frees_array |= goes_with_array && view_.effect(pointer) != Effect::Pure;
            if (!is_constant_[index] && !goes_with_array) ++result.residue;
        }
        return result;
    }

    Context& context_;
    const Function& function_;
    View view_;
    std::vector<bool> is_constant_;
};

class Unroller : public Rewriter {
public:
    Unroller(Builder& out, const Function& source, const std::vector<Index>& rounds,
             const std::vector<Index>& last_uses)
        : Rewriter(out, source), rounds_(rounds), uses_(last_uses) {}

private:
    void visit(Index index) override {
        if (rounds_[index] == 0) return copy(index);
        const Index end = source_.end_of(index);
        last_uses_ = &uses_;
        watch_escapes({index, end});
        // A loop that never repeats, since a break can leave that from within a switch.
        const Label exit = out_.begin_loop(Refs{Ref::literal(0)}, {});
        route(end, exit);
        pass_phis(index, 0);
        for (Index round = 0; round < rounds_[index] && out_.reachable(); ++round) copy_round(index, exit);
        if (out_.reachable()) throw Unsupported("a loop did not end after the rounds that were counted");
        take_phis(index);
        out_.end();
        release_escapes({index, end});
        take_phis(end);
        last_uses_ = nullptr;
    }

    void copy_round(Index loop, Label exit) {
        const Index next = source_[loop].link;
        const Index end = source_[next].link;
        take_phis(loop);
        if (source_.edges(next) == 1 && source_.ends_in_jump(loop, next)) {
            copy_range(source_.region(loop));
        } else {
            watch_escapes({source_.phis(loop).last, next});
            route(next, out_.begin_block());
            copy_range(source_.region(loop));
            out_.end();
        }
        take_phis(next);
        copy_range({source_.phis(next).last, end - 1});
        if (out_.reachable() && in_.can_exit(end - 1)) leave_unless_repeated(end - 1, exit);
        if (out_.reachable()) pass_phis(loop, 1);
    }

    void leave_unless_repeated(Index repeat, Label exit) {
        const Ref condition = map(source_.args(repeat)[0]);
        const std::optional<std::uint64_t> fixed = module_.scalar(condition);
        if (fixed && (*fixed != 0) != source_.is_negated(repeat)) return;
        if (!fixed) out_.begin_if(condition, !source_.is_negated(repeat));
        pass_phis(repeat + 1, source_.edge(repeat));
        out_.jump(exit);
        if (fixed) return;
        out_.begin_else();
        out_.end();
    }

    const std::vector<Index>& rounds_;
    const std::vector<Index>& uses_;
};

}  // namespace

bool unroll_loops(Context& context, Function& function) {
    if (!function.has(Op::Loop)) return false;
    std::vector<Index> last_uses;
    const std::vector<Index> rounds = Planner(context, function).plan(last_uses);
    return !rounds.empty() && rewrite<Unroller>(context, function, rounds, last_uses);
}

}  // namespace whittle::passes
