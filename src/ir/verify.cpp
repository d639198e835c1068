#include "ir/verify.hpp"

#include "ir/ops.hpp"
#include "spirv/grammar.hpp"
#include "support/error.hpp"

#include <map>

namespace whittle::ir {
namespace {

/// Walks the function and builds its dominator tree: an instruction's parent is the one before it, and a
/// join's is the nearest that lies above all its edges.
class Verifier {
public:
    Verifier(Module& module, const Function& function)
        : function_(function), view_(module, function), dominator_(function.size()), run_(function.size()) {}

    void run() {
        check(!region(function_.all(), 0) || function_.is_import, 0, "the function has no terminator");
    }

    bool dominates(Index above, Index index) const {
        while (run_[index] > above) index = dominator_[run_[index]];
        return above <= index;
    }

private:
    void check(bool holds, Index index, const char* cause) const {
        if (holds) return;
        throw Error("IR instruction " + std::to_string(index) + " (" + spirv::info(function_[index].op).name +
                    "): " + cause);
    }

    void place(Index index, Index dominator) {
        dominator_[index] = dominator;
        run_[index] = dominator + 1 == index ? run_[dominator] : index;
    }

    void use(Ref value, Index at) const {
        check(static_cast<bool>(value), at, "an operand is missing");
        check(!value.is_local() || (value.index() != at && dominates(value.index(), at)), at,
              "an operand does not dominate its use");
    }

    void check_phis(Index marker, const std::vector<Index>& edges) {
        for (const Index phi : function_.phis(marker)) {
            check(function_[phi].count == edges.size(), phi, "it has not one value for each edge");
            for (std::size_t i = 0; i < edges.size(); ++i) {
                use(function_.args(phi)[i], edges[i]);
                check(view_.type_of(function_.args(phi)[i]) == function_[phi].type, phi,
                      "a value has another type");
            }
        }
    }

    /// Places a marker and its phis below all its edges. Returns whether there are any.
    bool join(Index marker, Index opener) {
        const std::vector<Index>& edges = edges_[marker];
        Index dominator = edges.empty() ? opener : edges[0];
        for (const Index edge : edges) {
            while (!dominates(dominator, edge)) dominator = dominator_[dominator];
        }
        place(marker, dominator);
        check(function_[marker].op == Op::Case || function_.edges(marker) == edges.size(), marker,
              "its edge count is wrong");
        check_phis(marker, edges);
        for (const Index phi : function_.phis(marker)) place(phi, phi - 1);
        return !edges.empty();
    }

    void add_edge(Index jump) {
        const Index target = function_[jump].link;
        check(function_.edge(jump) == edges_[target].size(), jump, "its edge number is wrong");
        edges_[target].push_back(jump);
        bool in_switch = false;
        for (auto open = open_.rbegin(); open != open_.rend(); ++open) {
            const Op op = function_[*open].op;
            if (function_.end_of(*open) == function_.end_of(target)) {
                const bool is_natural = op == Op::If || function_[target].op == Op::Case;
                check(is_natural ? open == open_.rbegin() : op == Op::Loop || !in_switch, jump,
                      "it crosses a construct");
                return;
            }
            check(op != Op::Loop, jump, "it crosses a loop");
            in_switch |= op == Op::Switch;
        }
        check(false, jump, "its target is not around it");
    }

    bool construct(Index opener) {
        const Op op = function_[opener].op;
        const Index end = function_.end_of(opener);
        check(function_[end].link == opener, end, "it does not link back");
        open_.push_back(opener);
        for (Index marker = opener; marker != end; marker = function_[marker].link) {
            bool reachable = true;
            switch (function_[marker].op) {
            case Op::Loop:
                for (const Index phi : function_.phis(marker)) place(phi, phi - 1);
                break;
            case Op::Switch:
                for (Index one = marker + 1; one != end; one = function_[one].link) edges_[one] = {opener};
                continue;
            case Op::Else: place(marker, opener); break;
            case Op::Continue:
            case Op::Case: reachable = join(marker, opener); break;
            default: break;
            }
            const Range range = function_.region(marker);
            check(reachable ? !region(range, range.first - 1) : range.empty(), marker,
                  "its region has no terminator");
        }
        open_.pop_back();
        if (op == Op::Loop && !function_.phis(opener).empty()) check_phis(opener, {opener, end - 1});
        return join(end, opener);
    }

    /// Returns whether control runs off its end.
    bool region(Range range, Index previous) {
        bool reachable = true;
        for (Index index = range.first; index < range.last; index = function_.next(index)) {
            const Op op = function_[index].op;
            check(reachable, index, "it follows a terminator");
            check(op != Op::Nop && op != Op::Phi && op != Op::End, index, "it is out of place");
            place(index, previous);
            for (const Ref arg : function_.args(index)) use(arg, index);
            if (op == Op::Jump || (op == Op::Repeat && view_.can_exit(index))) add_edge(index);
            reachable = opens_construct(op) ? construct(index) : !traits(op).is_terminator;
            previous = function_.next(index) - 1;
        }
        return reachable;
    }

    const Function& function_;
    View view_;
    std::vector<Index> dominator_;
    std::vector<Index>
        run_;  // the first of the consecutive instructions, each dominating the next, that it is among
    std::map<Index, std::vector<Index>> edges_;
    std::vector<Index> open_;
};

}  // namespace

void verify(Module& module, const Function& function) { Verifier(module, function).run(); }

std::vector<bool> find_dominance(Module& module, const Function& function,
                                 std::span<const std::pair<Index, Index>> pairs) {
    Verifier verifier(module, function);
    verifier.run();
    std::vector<bool> answers;
    answers.reserve(pairs.size());
    for (const auto& [first, second] : pairs)
        answers.push_back(first != second && verifier.dominates(first, second));
    return answers;
}

}  // namespace whittle::ir
