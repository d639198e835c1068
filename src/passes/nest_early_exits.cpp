// Turns the early exits of a block, such as an inlined function's returns, into nested branches.
//
//   block { if (c) { a; break; }  b; }   =>   if (c) { a; } else { b; }
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// Each If that holds an exit adds a level to what follows it.
constexpr std::size_t kMaxNested = 32;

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

/// Marks the Ifs that hold the block's exits, if all can be nested: what follows one must belong to a single
/// arm.
/// Returns how many there are.
std::optional<std::size_t> plan(const Function& function, Index block, std::vector<bool>& is_nested) {
    const Index end = function.end_of(block);
    std::vector<Index> open;
    std::vector<Index> nested;
    for (const Index index : Range{block + 2, end}) {
        const Inst& inst = function[index];
        if (opens_construct(inst.op)) open.push_back(index);
        if (inst.op == Op::End) open.pop_back();
        if (inst.op != Op::Jump || inst.link != end) continue;
        for (const Index opener : open) {
            if (std::find(nested.begin(), nested.end(), opener) != nested.end()) continue;
            const Index join = function.end_of(opener);
            if (function[opener].op != Op::If || nested.size() == kMaxNested) return std::nullopt;
            if (function.edges(join) > 1 && !only_leaves(function, join, end)) return std::nullopt;
            nested.push_back(opener);
        }
    }
    is_nested[block] = true;
    for (const Index opener : nested) is_nested[opener] = true;
    return nested.size();
}

class Nester : public Rewriter {
public:
    Nester(Builder& out, const Function& source, const std::vector<bool>& is_nested)
        : Rewriter(out, source), is_nested_(is_nested) {}

private:
    void visit(Index index) override {
        if (source_[index].op != Op::Switch || !is_nested_[index]) return copy(index);
        const Index end = source_.end_of(index);
        follow(index + 2, end);
        take_phis(end);
    }

    /// Copies all that control can reach from `index` before the block's end.
    void follow(Index index, Index block_end) {
        while (out_.reachable()) {
            const Inst& inst = source_[index];
            out_.set_location(inst.location);
            if (inst.op == Op::If && is_nested_[index]) {
                out_.begin_if(map(source_.args(index)[0]), source_.is_negated(index), source_.args(index)[2]);
                follow(index + 1, block_end);
                out_.begin_else();
                follow(inst.link + 1, block_end);
                return out_.end();
            }
            visit(index);
            if (inst.op != Op::Jump || !out_.reachable()) {
                index = source_.next(index);
            } else if (inst.link == block_end) {
                return;
            } else {
                take_phis(inst.link);
                index = source_.phis(inst.link).last;
            }
        }
    }

    const std::vector<bool>& is_nested_;
};

}  // namespace

bool nest_early_exits(Context& context, Function& function) {
    std::vector<bool> is_nested;
    bool any = false;
    std::vector<std::size_t> depths{0};  // as they can be afterwards
    for (const Index index : function.all()) {
        if (function[index].op == Op::End) depths.pop_back();
        if (!opens_construct(function[index].op)) continue;
        depths.push_back(depths.back() + 1);
        if (depths.back() >= kMaxDepth) return false;
        if (!function.is_block(index) || depths.back() > kMaxDepth / 4) continue;
        is_nested.resize(function.size());
        if (const std::optional<std::size_t> levels = plan(function, index, is_nested)) {
            depths.back() += *levels;
            any = true;
        }
    }
    return any && rewrite<Nester>(context, function, is_nested);
}

}  // namespace whittle::passes
