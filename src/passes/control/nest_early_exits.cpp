// Turns the early exits of a block, such as an inlined function's returns, into nested branches. Where two
// ways lead on past a branch that holds an exit, what follows is put under a flag.
//
//   block { if (c) { a; break; }  b; }              =>   if (c) { a; } else { b; }
//   block { if (c) { if (d) break;  a; }  b; }      =>   if (c) { if (d) left = true; else a; }
//                                                        if (!left) b;
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

/// Each If that holds an exit adds a level to what follows it. After this many, a flag is tested instead.
constexpr std::size_t kMaxNested = 32;
/// Copying can fold a switch to a block, which takes another round.
constexpr int kMaxRounds = 8;
constexpr int kMaxStepsRemade = 16;

enum class Role : std::uint8_t {
    None,
    Block,
    FlaggedBlock,
    Nested,  ///< an If that holds an exit; what follows it goes into its arm
    Joined,  ///< one whose arms must meet
    Cut,     ///< the End of such an If, after which the nesting starts anew
};

/// Whether nothing but phis and jumps lie between an If's end and the end of the block.
bool only_leaves(const Function& function, Index end, Index block_end) {
    while (end != block_end) {
        const Inst& next = function[function.phis(end).last];
        const bool joins =
            next.op == Op::Jump && function[next.link].op == Op::End && function.edges(end) != 0;
        if (!joins || (next.link != block_end && function[function[next.link].link].op != Op::If))
            return false;
        end = next.link;
    }
    return true;
}

/// The Ifs that hold a block's exits, in order.
std::vector<std::pair<Index, Role>> find_holders(const Function& function, Index block) {
    const Index end = function.end_of(block);
    std::vector<Index> open;
    std::vector<std::pair<Index, Role>> holders;
    for (const Index index : Range{block + 2, end}) {
        const Inst& inst = function[index];
        if (opens_construct(inst.op)) open.push_back(index);
        if (inst.op == Op::End) open.pop_back();
        if (inst.op != Op::Jump || inst.link != end) continue;
        for (const Index opener : open) {
            if (!holders.empty() && opener <= holders.back().first) continue;
            const Index join = function.end_of(opener);
            const bool meets = function.edges(join) > 1 && !only_leaves(function, join, end);
            holders.emplace_back(opener, meets ? Role::Joined : Role::Nested);
        }
    }
    return holders;
}

/// What is needed where new edges keep a value from dominating its uses. A plain value then comes through a
/// phi. A pointer or an image cannot, and is made again at each use.
struct Escapes {
    Escapes() = default;
    explicit Escapes(const View& view)
        : last_uses(analysis::last_uses(view.function())), steps(last_uses.size()) {
        const Function& function = view.function();
        const auto is_plain = [&](Index index) { return view.type(Ref::local(index)).is_plain; };
        if (std::ranges::any_of(function.all(), [&](Index index) {
                return function[index].op == Op::Phi && !is_plain(index);
            }))
            return;
        for (const Index index : function.all()) {
            const TypeKind kind = view.type(Ref::local(index)).kind;
            if ((kind != TypeKind::Pointer && kind != TypeKind::Handle) || is_plain(index) ||
                function[index].effect > Effect::Partial)
                continue;
            int own = 1;
            for (const Ref arg : function.args(index)) own += arg.is_local() ? steps[arg.index()] : 0;
            steps[index] = own <= kMaxStepsRemade ? own : 0;
        }
        for (Index index = function.size(); index-- > 1;) {
            if (steps[index] == 0) continue;
            const Index last = std::exchange(last_uses[index], 0);
            for (const Ref arg : function.args(index)) {
                if (arg.is_local()) last_uses[arg.index()] = std::max(last_uses[arg.index()], last);
            }
        }
    }

    /// The last use of the values in `range` that can do neither.
    Index held_until(const View& view, Range range) const {
        Index last = 0;
        for (const Index index : range) {
            if (!view.type(Ref::local(index)).is_plain) last = std::max(last, last_uses[index]);
        }
        return last;
    }

    std::vector<Index> last_uses;
    std::vector<int> steps;  // to make it again; 0 if it is not
};

class Rejoiner : public Rewriter {
public:
    Rejoiner(Builder& out, const Function& source, const Escapes& escapes)
        : Rewriter(out, source), escapes_(escapes) {}

protected:
    void visit(Index index) override {
        // The builder gives back the first one wherever that still dominates.
        for (const Ref arg : escapes_.steps.empty() ? RefSpan{} : source_.args(index)) {
            if (arg.is_local() && escapes_.steps[arg.index()] != 0) Rejoiner::visit(arg.index());
        }
        copy(index);
    }

    const Escapes& escapes_;
};

void place_cuts(const View& view, Range region, const Escapes& escapes, std::vector<Role>& roles) {
    const Function& function = view.function();
    std::size_t levels = 0;
    Index unseen = 0;  // what comes before the first exit dominates the rest
    Index held_until = 0;
    for (Index index = region.first; index < region.last; index = function.next(index)) {
        if (roles[index] < Role::Nested) continue;
        if (unseen == 0) unseen = index;
        const Index last = function.next(index) - 1;
        if (++levels < kMaxNested || function[last].op != Op::End || function.edges(last) == 0) continue;
        held_until = std::max(held_until, escapes.held_until(view, {std::exchange(unseen, last), last}));
        if (held_until > last) continue;
        roles[last] = Role::Cut;
        levels = 0;
    }
}

class Nester : public Rejoiner {
public:
    Nester(Builder& out, const Function& source, const Escapes& escapes, const std::vector<Role>& roles)
        : Rejoiner(out, source, escapes), roles_(roles) {}

private:
    struct Block {
        Index end;
        Var has_left;
    };

    void visit(Index index) override {
        if (roles_[index] != Role::Block && roles_[index] != Role::FlaggedBlock)
            return Rejoiner::visit(index);
        const Block block{source_.end_of(index), out_.make_var(module_.bool_type())};
        const bool is_flagged = roles_[index] == Role::FlaggedBlock;
        out_.set(block.has_left, module_.boolean(false));
        if (is_flagged) with_last_uses(&Nester::watch_escapes, {index, block.end});
        follow_region(index + 1, block.end, block);
        out_.retire(block.has_left);
        if (is_flagged) with_last_uses(&Nester::release_escapes, {index, block.end});
        take_phis(block.end);
    }

    /// They are not left set, since no loop or switch within needs to watch its own.
    void with_last_uses(void (Rewriter::*step)(Range), Range range) {
        last_uses_ = &escapes_.last_uses;
        (this->*step)(range);
        last_uses_ = nullptr;
    }

    void follow_region(Index marker, Index stop, const Block& block) {
        Index first = marker + 1;
        for (Index at = first; at < source_[marker].link; at = source_.next(at)) {
            const Index last = source_.next(at) - 1;
            if (roles_[last] != Role::Cut) continue;
            with_last_uses(&Nester::watch_escapes, {first, last});
            follow_unless_left(std::exchange(first, last + 1), last, block);
        }
        follow_unless_left(first, stop, block);
    }

    void follow_unless_left(Index index, Index stop, const Block& block) {
        const Ref has_left = out_.get(block.has_left);
        if (!out_.reachable() || module_.scalar(has_left) == 1U) return;
        if (module_.is_constant(has_left)) return follow(index, stop, block);
        out_.begin_if(has_left, true);
        out_.set(block.has_left, module_.boolean(false));
        follow(index, stop, block);
        out_.begin_else();
        out_.set(block.has_left, module_.boolean(true));
        out_.end();
    }

    /// Copies all that control can reach from `index` before the End at `stop`, or an exit.
    void follow(Index index, Index stop, const Block& block) {
        while (out_.reachable()) {
            const Inst& inst = source_[index];
            out_.set_location(inst.location);
            if (inst.op == Op::If && roles_[index] != Role::None) return branch(index, stop, block);
            visit(index);
            if (inst.op != Op::Jump || !out_.reachable()) {
                index = source_.next(index);
            } else if (inst.link == block.end) {
                return out_.set(block.has_left, module_.boolean(true));
            } else if (inst.link == stop) {
                return;
            } else {
                take_phis(inst.link);
                index = source_.phis(inst.link).last;
            }
        }
    }

    void branch(Index index, Index stop, const Block& block) {
        const Index end = source_.end_of(index);
        const bool joins = roles_[index] == Role::Joined && end != stop;
        out_.begin_if(map(source_.args(index)[0]), source_.is_negated(index), source_.args(index)[2]);
        follow_region(index, joins ? end : stop, block);
        out_.begin_else();
        follow_region(source_[index].link, joins ? end : stop, block);
        out_.end();
        if (!joins) return;
        take_phis(end);
        follow_unless_left(source_.phis(end).last, stop, block);
    }

    const std::vector<Role>& roles_;
};

/// Makes blocks of the loops that never repeat, but are left from within a switch.
class Unwrapper : public Rejoiner {
public:
    Unwrapper(Builder& out, const Function& source, const Escapes& escapes) : Rejoiner(out, source, escapes) {
        last_uses_ = &escapes.last_uses;
        unwraps_loops_ = true;
    }
};

bool unwrap_loops(Context& context, Function& function) {
    if (!function.has(Op::Loop)) return false;
    const View view(context.module, function);
    Escapes escapes;
    for (const Index index : function.all()) {
        if (function[index].op != Op::Loop || function.edges(function[index].link) != 0) continue;
        if (escapes.steps.empty()) escapes = Escapes(view);
        if (!analysis::can_rejoin_escapes(view, {index + 1, function.end_of(index)}, escapes.last_uses))
            return false;
    }
    return !escapes.steps.empty() && rewrite<Unwrapper>(context, function, escapes);
}

bool nest(Context& context, Function& function, bool uses_flags) {
    if (!function.has(Op::Switch)) return false;
    const View view(context.module, function);
    std::vector<Role> roles;
    Escapes escapes;
    std::vector<std::size_t> depths{0};  // as they can be afterwards
    for (const Index index : function.all()) {
        if (function[index].op == Op::End) depths.pop_back();
        if (!opens_construct(function[index].op)) continue;
        depths.push_back(depths.back() + 1);
        if (!uses_flags && depths.back() >= kMaxDepth) return false;
        if (!function.is_block(index) || (!uses_flags && depths.back() > kMaxDepth / 4)) continue;
        const std::vector<std::pair<Index, Role>> holders = find_holders(function, index);
        const bool needs_flag =
            holders.size() > kMaxNested ||
            std::ranges::count(holders, Role::Joined, &std::pair<Index, Role>::second) != 0;
        if (needs_flag) {
            if (!uses_flags) continue;
            if (escapes.steps.empty()) escapes = Escapes(view);
            const Index end = function.end_of(index);
            if (escapes.held_until(view, {holders[0].first, end}) > end) continue;
        }
        roles.resize(function.size());
        roles[index] = needs_flag ? Role::FlaggedBlock : Role::Block;
        for (const auto& [opener, role] : holders) roles[opener] = role;
        depths.back() += holders.size();
        if (holders.size() <= kMaxNested) continue;
        place_cuts(view, function.region(index + 1), escapes, roles);
        for (const auto& [opener, role] : holders) {
            for (const Index arm : {opener, function[opener].link})
                place_cuts(view, function.region(arm), escapes, roles);
        }
    }
    return !roles.empty() && rewrite<Nester>(context, function, escapes, roles);
}

}  // namespace

bool nest_early_exits(Context& context, Function& function) { return nest(context, function, false); }

bool remove_blocks(Context& context, Function& function) {
    int rounds = 0;
    while (rounds < kMaxRounds && (unwrap_loops(context, function) || nest(context, function, true)))
        ++rounds;
    return rounds != 0;
}

}  // namespace whittle::passes
