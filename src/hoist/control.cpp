// The part of Lowering that turns branches on the job into selects.
#include "hoist/lower.hpp"

#include <algorithm>

namespace whittle::hoist {

using namespace ir;

namespace {

constexpr std::size_t kMaxEdges = 64;

}  // namespace

Nesting::Nesting(const Function& function)
    : region(function.size()), opener(function.size()), jumps(function.size()) {
    Index open = 0;
    Index last_construct = 0;
    for (const Index index : function.all()) {
        const Op op = function[index].op;
        region[index] = open;
        if (op == Op::Jump || op == Op::Repeat) jumps[function[index].link].push_back(index);
        if (op == Op::Phi) opener[index] = last_construct;
        if (!opens_construct(op) && op != Op::Else && op != Op::Case && op != Op::Continue && op != Op::End)
            continue;
        last_construct = opener[index] = opens_construct(op) ? index : opener[open];
        open = op == Op::End ? region[last_construct] : index;
    }
}

Cell Lowering::takes(Index marker) {
    const Function& function = view_.function();
    const Index construct = nesting_.opener[marker];
    if (function[construct].op == Op::Loop) return Cell::Unknown;
    if (function.is_block(construct)) return maker_.constant(1);
    const Cell selector = cell(function.args(construct)[0]);
    if (function[construct].op == Op::If)
        return (marker == construct) == function.is_negated(construct) ? maker_.negated(selector) : selector;
    if (selector == Cell::Unknown) return selector;

    // The default is taken if no other case is.
    const bool is_default = function.args(marker)[0] == Ref::literal(1);
    Cell matches = maker_.constant(0);
    for (Index one = is_default ? construct + 1 : marker; function[one].op == Op::Case;
         one = function[one].link) {
        if (is_default && one == marker) continue;
        for (const Ref label : function.args(one).subspan(1))
            matches = maker_.either(matches, maker_.apply(Op::IEqual, {selector, cell(label)}));
        if (!is_default) break;
    }
    return is_default ? maker_.negated(matches) : matches;
}

/// Whether a jump out of `construct` is taken, provided that no earlier one has left it.
Cell Lowering::reaches(Index jump, Index construct) {
    Cell result = maker_.constant(1);
    for (Index marker = nesting_.region[jump]; result != Cell::Unknown;
         marker = nesting_.region[nesting_.opener[marker]]) {
        const Index inner = nesting_.opener[marker];
        if (inner != construct && view_.function()[inner].op != Op::If) return Cell::Unknown;
        result = maker_.both(result, takes(marker));
        if (inner == construct) break;
    }
    return result;
}

Cells Lowering::merge(Index phi) {
    const Function& function = view_.function();
    const Index construct = nesting_.opener[phi];
    if (function[construct].op == Op::Loop || function.args(phi).size() > kMaxEdges) return {};
    Index end = construct;
    for (; function[end].op != Op::End; end = function[end].link) {
        if (!nesting_.jumps[end].empty()) return {};  // a case is fallen into
    }
    const std::vector<Index>& jumps = nesting_.jumps[end];
    if (phi < end || jumps.empty() || jumps.size() != function.args(phi).size()) return {};

    const auto incoming = [&](Index jump) { return padded(view_.arg(Ref::local(phi), function.edge(jump))); };
    Cells result = incoming(jumps.back());
    for (auto jump = jumps.rbegin() + 1; jump != jumps.rend(); ++jump) {
        const Cells own = incoming(*jump);
        const Cell is_taken = reaches(*jump, construct);
        if (own.size() != result.size() || is_taken == Cell::Unknown) return {};
        for (std::size_t i = 0; i < own.size(); ++i)
            result[i] = maker_.apply(Op::Select, {is_taken, own[i], result[i]});
    }
    return result;
}

}  // namespace whittle::hoist
