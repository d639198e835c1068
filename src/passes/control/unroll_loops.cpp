// Unrolls a loop whose count is constant, where that removes work or lets a private array be split.
//
//   for (i = 0; i < 2; ++i) s += a[i] << i;   =>   s += a[0];  s += a[1] << 1;
//
// unroll_short_loops does the same where the count is only known to be small, and keeps the tests.
//
//   for (i = 0; i < (n & 1) + 1; ++i) s += 8 * i / 5;   =>   s += 0;  if (1 < (n & 1) + 1) s += 1;
#include "analysis/facts.hpp"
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
constexpr Index kMostShortRounds = 8;
/// A driver has no use for a short loop's copies, unless at least this part of each folds away.
constexpr std::size_t kLeastFoldedOfShort = 6;
constexpr int kDeepestLimit = 4;

/// From its operations alone.
analysis::Bounds bounds_of_limit(const View& view, Ref value, int depth) {
    value = analysis::skip_sign_casts(view, value);
    if (const std::optional<analysis::Word> constant = analysis::word_constant(view, value))
        return analysis::exactly(*constant);
    const Op op = analysis::plain_op(view, value);
    std::array<analysis::Bounds, 4> args{};
    args.fill(analysis::anything(analysis::Word{}));
    if (depth == 0 || !traits(op).is_lanewise || !analysis::is_word(view.type(value)) || op == Op::BitCount)
        return args[0];
    for (Index i = 0; i < view.arg_count(value) && i < args.size(); ++i)
        args[i] = bounds_of_limit(view, view.arg(value, i), depth - 1);
    return tighten(analysis::bounds_of(op, args));
}

/// The round, counted from 1, in which a loop's first test surely ends it.
std::optional<Index> latest_round(const View& view, Index loop) {
    const std::optional<analysis::Counter> counter = analysis::counter_of(view, loop);
    const std::optional<analysis::Word> start =
        counter ? analysis::word_constant(view, counter->start) : std::nullopt;
    if (!start) return std::nullopt;
    const analysis::Ordering& running = counter->running;
    const bool goes_up = running.low == Ref::local(counter->phi);
    // Any of the four ways to count is the unsigned way up, in another coding.
    const auto recode = [&](const analysis::Bounds& bounds) {
        const analysis::Bounds ordered = running.is_signed ? flip_sign(bounds) : bounds;
        return goes_up ? ordered : invert(ordered);
    };
    const analysis::Word limit =
        recode(bounds_of_limit(view, goes_up ? running.high : running.low, kDeepestLimit)).high;
    for (Index round = 0; round <= kMostShortRounds; ++round) {
        const analysis::Word value = recode(analysis::exactly(*start + round * counter->step)).low;
        if (running.is_strict ? value >= limit : value > limit) return round + 1;
    }
    return std::nullopt;
}

/// What is left of one round once its constants are folded.
struct Estimate {
    std::size_t size = 0;
    std::size_t residue = 0;
    std::size_t folded = 0;
    bool frees_array = false;
};

class Planner {
public:
    Planner(Context& context, const Function& function, bool takes_short)
        : takes_short_(takes_short),
          context_(context),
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
        const std::optional<Index> rounds =
            takes_short_ ? latest_round(view_, loop) : analysis::LoopRunner(view_, loop).count_rounds(limit);
        if (!rounds || *rounds > limit) return 0;

        // A test at the top ends the last round before it has done anything.
        const Estimate one = estimate(loop);
        const std::size_t full_rounds =
            view_.can_exit(range.last - 2) && !takes_short_ ? *rounds : *rounds - 1;
        if (takes_short_ && (one.folded < kLeastFoldedOfShort || one.folded * kLeastFoldedOfShort < one.size))
            return 0;
        const std::size_t size = one.residue * full_rounds;
        const bool is_wanted =
            one.frees_array || (control & static_cast<std::uint32_t>(spirv::LoopControl::Unroll)) != 0;
        const std::size_t allowed = context_.level == Level::Size
                                        ? one.size + kLoopOverhead + (one.frees_array ? 2 * full_rounds : 0)
                                    : takes_short_ ? 2 * kMaxSize
                                    : is_wanted    ? kMaxSizeIfWanted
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
            if (is_constant_[index] && inst.op != Op::Bitcast) ++result.folded;
        }
        return result;
    }

    const bool takes_short_;
    Context& context_;
    const Function& function_;
    View view_;
    std::vector<bool> is_constant_;
};

class Unroller : public Rewriter {
public:
    Unroller(Builder& out, const Function& source, const std::vector<Index>& rounds,
             const std::vector<Index>& last_uses, bool takes_short)
        : Rewriter(out, source), rounds_(rounds), uses_(last_uses), takes_short_(takes_short) {}

private:
    void visit(Index index) override {
        if (index == last_test_) return copy_range(source_.region(index));
        if (rounds_[index] == 0) return copy(index);
        const Index end = source_.end_of(index);
        last_uses_ = &uses_;
        watch_escapes({index, end});
        // A loop that never repeats, since a break can leave that from within a switch.
        const Label exit = out_.begin_loop(Refs{Ref::literal(0)}, {});
        route(end, exit);
        pass_phis(index, 0);
        for (Index round = 0; round < rounds_[index] && out_.reachable(); ++round) {
            if (takes_short_ && round + 1 == rounds_[index])
                last_test_ = analysis::counter_of(in_, index).value_or(analysis::Counter{}).test;
            copy_round(index, exit);
        }
        last_test_ = 0;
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
    const bool takes_short_;
    Index last_test_ = 0;  // one that is known to leave the loop
};

bool unroll(Context& context, Function& function, bool takes_short) {
    if (!function.has(Op::Loop)) return false;
    std::vector<Index> last_uses;
    const std::vector<Index> rounds = Planner(context, function, takes_short).plan(last_uses);
    return !rounds.empty() && rewrite<Unroller>(context, function, rounds, last_uses, takes_short);
}

}  // namespace

bool unroll_loops(Context& context, Function& function) { return unroll(context, function, false); }
bool unroll_short_loops(Context& context, Function& function) { return unroll(context, function, true); }

}  // namespace whittle::passes
