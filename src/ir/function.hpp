#pragma once

#include "ir/inst.hpp"

#include <bitset>
#include <vector>

namespace whittle::ir {

/// Consecutive instructions of a function, by index.
struct Range {
    struct Iterator {
        using value_type = Index;
        using difference_type = std::ptrdiff_t;

        Index at = 0;
        Index operator*() const { return at; }
        Iterator& operator++() {
            ++at;
            return *this;
        }
        Iterator operator++(int) { return {at++}; }
        bool operator==(const Iterator&) const = default;
    };

    Index first = 0;
    Index last = 0;  ///< one past the end

    Iterator begin() const { return {first}; }
    Iterator end() const { return {last}; }
    Index size() const { return last - first; }
    bool empty() const { return first == last; }
    bool contains(Index index) const { return index >= first && index < last; }
    bool contains(Ref value) const { return value.is_local() && contains(value.index()); }
};

constexpr bool opens_construct(Op op) { return op == Op::If || op == Op::Loop || op == Op::Switch; }

struct Function {
    Ref self;  ///< the global: operands control and function type; its type is the return type
    /// A Nop, the parameters, then the body. Empty once the function is removed.
    std::vector<Inst> code;
    std::vector<Ref> operands;
    bool is_import = false;  ///< it has no body
    bool is_root = false;    ///< used by something other than a call
    /// The operations in `code`. Until it is swept, there may be more here.
    std::bitset<spirv::kOpCount> ops{};

    bool has(Op op) const { return ops[static_cast<std::size_t>(op)]; }
    void note(Op op) { ops[static_cast<std::size_t>(op)] = true; }

    Index size() const { return static_cast<Index>(code.size()); }
    Range all() const { return {code.empty() ? 0U : 1U, size()}; }
    const Inst& operator[](Index index) const { return code[index]; }
    RefSpan args(Index index) const { return {operands.data() + code[index].first, code[index].count}; }

    Range parameters() const { return run_of(Op::FunctionParameter, 1); }
    /// The phis after a Loop, Continue, Case or End.
    Range phis(Index marker) const { return run_of(Op::Phi, marker + 1); }
    /// What lies between a marker's phis and the next marker of its construct.
    Range region(Index marker) const { return {phis(marker).last, code[marker].link}; }
    /// The End of the construct that a marker belongs to.
    Index end_of(Index marker) const {
        while (code[marker].op != Op::End) marker = code[marker].link;
        return marker;
    }
    /// The next instruction at the same depth: past the whole construct, if one opens at `index`.
    Index next(Index index) const {
        return opens_construct(code[index].op) ? phis(end_of(index)).last : index + 1;
    }
    /// How many edges lead to a Continue or End.
    Index edges(Index marker) const { return args(marker)[0].index(); }
    /// Which of its target's edges a Jump or Repeat is.
    Index edge(Index jump) const { return args(jump).back().index(); }
    bool is_negated(Index branch) const { return args(branch)[1].index() != 0; }
    /// Whether the region after `marker` ends in a jump to `target`.
    bool ends_in_jump(Index marker, Index target) const {
        const Inst& last = code[code[marker].link - 1];
        return last.op == Op::Jump && last.link == target;
    }
    /// Whether it is a Switch with a single case: a region that can be left early.
    bool is_block(Index index) const {
        return code[index].op == Op::Switch && code[code[index + 1].link].op == Op::End;
    }

private:
    Range run_of(Op op, Index first) const {
        Index last = first;
        while (last < size() && code[last].op == op) ++last;
        return {first, last};
    }
};

}  // namespace whittle::ir
