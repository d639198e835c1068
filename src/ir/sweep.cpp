#include "ir/sweep.hpp"

#include "ir/view.hpp"

namespace whittle::ir {
namespace {

class Sweeper {
public:
    Sweeper(Module& module, Function& function)
        : function_(function), view_(module, function), states_(function.size()) {}

    bool run(bool keeps_dead_code) {
        find_roots();
        for (const Index index : keeps_dead_code ? function_.all() : Range{}) {
            if (function_[index].op != Op::Nop && view_.skip_copies(Ref::local(index)) == Ref::local(index))
                mark(index);
        }
        // Most marks point backward, so one walk from the end finds them in the order of memory.
        for (cursor_ = function_.size() - 1; cursor_ > 0; --cursor_) {
            if (states_[cursor_].new_index != 0) spread(cursor_);
            while (!pending_.empty()) {
                const Index index = pending_.back();
                pending_.pop_back();
                spread(index);
            }
        }
        return compact();
    }

private:
    struct State {
        Index parent = 0;  // the construct around it
        // What lives as soon as this does: a construct's markers and jumps, a variable's stores.
        Index first_follower = 0;
        Index next_follower = 0;
        Index new_index = 0;  // not 0 once it is known to live
    };

    void mark(Index index) {
        if (index == 0 || states_[index].new_index != 0) return;
        states_[index].new_index = 1;
        if (index > cursor_) pending_.push_back(index);
    }

    void spread(Index index) {
        for (const Ref arg : function_.args(index)) {
            if (arg.is_local()) mark(arg.index());
        }
        mark(states_[index].parent);
        for (Index follower = states_[index].first_follower; follower != 0;
             follower = states_[follower].next_follower)
            mark(follower);
    }

    void follow(Index leader, Index follower) {
        if (leader == 0) return mark(follower);
        states_[follower].next_follower = states_[leader].first_follower;
        states_[leader].first_follower = follower;
    }

    /// The variable that a store is only there to fill, or 0.
    Index filled_variable(Index store) const {
        const Ref root = view_.root(function_.args(store)[0]);
        const bool is_plain = root.is_local() && view_.op(root) == Op::Variable &&
                              function_[store].count == 2 &&
                              !(view_.module().has_ordered_memory && view_.attrs(root).extra != 0);
        return is_plain ? root.index() : 0;
    }

    void find_roots() {
        Index open = 0;
        Index joined = 0;  // the construct of the last marker, which the phis after it belong to
        bool has_copies = false;
        for (const Index index : function_.all()) {
            const Inst& inst = function_[index];
            states_[index].parent = open;
            switch (inst.op) {
            case Op::If:
            case Op::Loop:
            case Op::Switch:
                open = joined = index;
                for (Index marker = index; function_[marker].op != Op::End;) {
                    marker = function_[marker].link;
                    states_[marker].parent = index;
                    follow(index, marker);
                }
                break;
            case Op::Else:
            case Op::Continue:
            case Op::Case: joined = open; break;
            case Op::End:
                // With no way out, it is the end of the region around it.
                if (function_.edges(index) == 0) mark(open);
                joined = open;
                open = states_[open].parent;
                break;
            case Op::Phi: states_[index].parent = joined; break;
            case Op::Jump:
            case Op::Repeat: follow(states_[inst.link].parent, index); break;
            case Op::Unreachable: follow(open, index); break;
            case Op::Store: follow(filled_variable(index), index); break;
            case Op::FunctionParameter: mark(index); break;
            case Op::CopyObject: has_copies |= inst.attrs.empty(); break;
            default:
                if (inst.effect == Effect::Writes) mark(index);
            }
        }
        if (!has_copies) return;
        for (const Index index : function_.all()) {
            const Inst& inst = function_[index];
            for (const Index at : Range{inst.first, inst.first + inst.count}) {
                function_.operands[at] = view_.skip_copies(function_.operands[at]);
            }
        }
    }

    bool compact() {
        Index size = 1;
        bool removed_structure = false;
        for (const Index index : function_.all()) {
            const Inst& inst = function_[index];
            if (states_[index].new_index != 0) {
                states_[index].new_index = size++;
            } else {
                removed_structure |=
                    inst.op == Op::End || inst.op == Op::Store || inst.effect == Effect::Reads;
            }
        }
        if (size == function_.size()) return false;
        for (const Index index : function_.all()) {
            if (states_[index].new_index == 0) continue;
            Inst inst = function_[index];
            for (const Index at : Range{inst.first, inst.first + inst.count}) {
                Ref& operand = function_.operands[at];
                if (operand.is_local()) operand = Ref::local(states_[operand.index()].new_index);
            }
            if (inst.op != Op::Variable && inst.op != Op::FunctionParameter)
                inst.link = states_[inst.link].new_index;
            function_.code[states_[index].new_index] = inst;
        }
        function_.code.resize(size);
        return removed_structure;
    }

    Function& function_;
    View view_;
    std::vector<State> states_;
    Index cursor_ = Ref::kMaxIndex;
    std::vector<Index> pending_;  // marked behind the cursor
};

}  // namespace

bool sweep(Module& module, Function& function) {
    return !function.code.empty() && Sweeper(module, function).run(false);
}

void close_gaps(Module& module, Function& function) { Sweeper(module, function).run(true); }

}  // namespace whittle::ir
