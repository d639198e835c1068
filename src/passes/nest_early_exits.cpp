// Turns the early exits of a block, such as an inlined function's returns, into nested branches. Where two
// ways lead on past a branch that holds an exit, what follows is put under a flag.
//
//   block { if (c) { a; break; }  b; }              =>   if (c) { a; } else { b; }
//   block { if (c) { if (d) break;  a; }  b; }      =>   if (c) { if (d) left = true; else a; }  if (!left)
//   b;
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// Each If that holds an exit adds a level to what follows it. After this many, a flag is tested instead.
constexpr std::size_t kMaxNested = 32;
/// Copying can fold a switch to a block, which takes another round.
constexpr int kMaxRounds = 8;

enum class Role : std::uint8_t {
    None,
    Block,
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

/// Past a cut, values come through phis, so there is none where a pointer or an image is in use.
void place_cuts(const View& view, Index block, const std::vector<Index>& last_uses,
                std::vector<Role>& roles) {
    const Function& function = view.function();
    std::size_t levels = 0;
    Index held_until = 0;
    for (Index index = block + 2; index < function.end_of(block); index = function.next(index)) {
        const Index last = function.next(index) - 1;
        for (const Index inner : Range{index, last + 1}) {
            if (!view.type(Ref::local(inner)).is_plain) held_until = std::max(held_until, last_uses[inner]);
        }
        if (roles[index] < Role::Nested || ++levels < kMaxNested || held_until > last ||
            function[last].op != Op::End || function.edges(last) == 0)
            continue;
        roles[last] = Role::Cut;
        levels = 0;
    }
}

class Nester : public Rewriter {
public:
    Nester(Builder& out, const Function& source, const std::vector<Role>& roles,
           const std::vector<Index>& last_uses)
        : Rewriter(out, source), roles_(roles), uses_(last_uses) {}

private:
    struct Block {
        Index end;
        Var has_left;
    };

    void visit(Index index) override {
        if (roles_[index] != Role::Block) return copy(index);
        const Block block{source_.end_of(index), out_.make_var(module_.bool_type())};
        out_.set(block.has_left, module_.boolean(false));
        Index first = index + 2;
        for (Index at = first; at < block.end; at = source_.next(at)) {
            const Index last = source_.next(at) - 1;
            if (roles_[last] != Role::Cut) continue;
            last_uses_ = &uses_;
            watch_escapes({first, last});
            last_uses_ = nullptr;
            follow_unless_left(first, last, block);
            first = last + 1;
        }
        follow_unless_left(first, block.end, block);
        out_.retire(block.has_left);
        last_uses_ = first != index + 2 ? &uses_ : nullptr;
        release_escapes({index, block.end});
        last_uses_ = nullptr;
        take_phis(block.end);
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
        follow(index + 1, joins ? end : stop, block);
        out_.begin_else();
        follow(source_[index].link + 1, joins ? end : stop, block);
        out_.end();
        if (!joins) return;
        take_phis(end);
        follow_unless_left(source_.phis(end).last, stop, block);
    }

    const std::vector<Role>& roles_;
    const std::vector<Index>& uses_;
};

/// Makes blocks of the loops that never repeat, but are left from within a switch.
class Unwrapper : public Rewriter {
public:
    Unwrapper(Builder& out, const Function& source, const std::vector<Index>& last_uses)
        : Rewriter(out, source) {
        last_uses_ = &last_uses;
        unwraps_loops_ = true;
    }
};

bool unwrap_loops(Context& context, Function& function) {
    std::vector<Index> last_uses;
    for (const Index index : function.all()) {
        if (function[index].op != Op::Loop || function.edges(function[index].link) != 0) continue;
        if (last_uses.empty()) last_uses = analysis::last_uses(function);
        if (!analysis::can_rejoin_escapes(View(context.module, function), {index + 1, function.end_of(index)},
                                          last_uses))
            return false;
    }
    return !last_uses.empty() && rewrite<Unwrapper>(context, function, last_uses);
}

bool nest(Context& context, Function& function, bool uses_flags) {
    std::vector<Role> roles;
    std::vector<Index> last_uses;
    std::vector<std::size_t> depths{0};  // as they can be afterwards
    for (const Index index : function.all()) {
        if (function[index].op == Op::End) depths.pop_back();
        if (!opens_construct(function[index].op)) continue;
        depths.push_back(depths.back() + 1);
        if (!uses_flags && depths.back() >= kMaxDepth) return false;
        if (!function.is_block(index) || (!uses_flags && depths.back() > kMaxDepth / 4)) continue;
        const std::vector<std::pair<Index, Role>> holders = find_holders(function, index);
        const bool is_long = holders.size() > kMaxNested;
        if (!uses_flags &&
            (is_long || std::ranges::count(holders, Role::Joined, &std::pair<Index, Role>::second) != 0))
            continue;
        roles.resize(function.size());
        roles[index] = Role::Block;
        for (const auto& [opener, role] : holders) roles[opener] = role;
        depths.back() += holders.size();
        if (!is_long) continue;
        if (last_uses.empty()) last_uses = analysis::last_uses(function);
        place_cuts(View(context.module, function), index, last_uses, roles);
    }
    return !roles.empty() && rewrite<Nester>(context, function, roles, last_uses);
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
