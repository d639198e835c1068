#include "analysis/variables.hpp"

#include "ir/ops.hpp"

namespace whittle::analysis {

using namespace ir;

namespace {

class Finder {
public:
    explicit Finder(const View& view) : view_(view), function_(view.function()) {
        result_.owner.resize(function_.size());
        region_ends_.push_back(function_.size());
    }

    Variables run() {
        for (const Index index : function_.all()) visit(index);
        // A pointer can reach a loop's phi before it is defined.
        for (const Index phi : phis_) note_uses(phi);
        for (std::size_t i = 0; i < result_.all.size(); ++i) {
            Variable& variable = result_.all[i];
            if (accesses_[i].last >= accesses_[i].birth_region_end) variable.birth = variable.declaration;
            // A load in a loop can see what any round stored, unless each round begins a new life.
            for (Index loop = accesses_[i].loop_of_last_read; loops_[loop].opener > variable.birth;
                 loop = loops_[loop].outer) {
                variable.death = function_.end_of(loops_[loop].opener) - 1;
            }
        }
        return std::move(result_);
    }

private:
    struct Accesses {
        Index last = 0;
        Index birth_region_end = 0;
        Index loop_of_last_read = 0;
    };
    struct Loop {
        Index opener = 0;
        Index outer = 0;
    };

    void visit(Index index) {
        const Inst& inst = function_[index];
        switch (inst.op) {
        case Op::Variable:
            result_.all.push_back({index, index, index});
            accesses_.emplace_back();
            result_.owner[index] = static_cast<Index>(result_.all.size());
            return;
        case Op::Loop:
            loops_.push_back({index, loop_});
            loop_ = static_cast<Index>(loops_.size() - 1);
            [[fallthrough]];
        case Op::If:
        case Op::Switch: region_ends_.push_back(inst.link); return;
        case Op::Else:
        case Op::Continue:
        case Op::Case: region_ends_.back() = inst.link; return;
        case Op::End:
            region_ends_.pop_back();
            if (function_[inst.link].op == Op::Loop) loop_ = loops_[loop_].outer;
            return;
        case Op::Phi:
            if (!view_.module().type(inst.type).is_plain) phis_.push_back(index);
            return;
        default:
            if (!traits(inst.op).is_lanewise || inst.op == Op::Select) note_uses(index);
        }
    }

    void note_uses(Index index) {
        const Op op = function_[index].op;
        const RefSpan args = function_.args(index);
        for (std::size_t i = 0; i < args.size(); ++i) {
            const Index owner = args[i].is_local() ? result_.owner[args[i].index()] : 0;
            if (owner == 0) continue;
            Variable& variable = result_.all[owner - 1];
            const bool is_whole = args[i].index() == variable.declaration;
            if (i == 0 && view_.is_access_chain(Ref::local(index))) {
                result_.owner[index] = owner;
                variable.is_indexed |= !is_whole || args.size() != 2 ||
                                       !view_.module().type(view_.type(args[0]).element).is_vector();
            } else if (i == 0 && (op == Op::Load || op == Op::Store) && !is_ordered_access(view_, op, args)) {
                note_access(variable, accesses_[owner - 1], index, op == Op::Store, is_whole);
            } else {
                variable.escapes = true;
            }
        }
    }

    void note_access(Variable& variable, Accesses& accesses, Index index, bool is_store, bool is_whole) {
        if (accesses.last == 0 && is_store && is_whole) {
            variable.birth = index;
            accesses.birth_region_end = region_ends_.back();
        }
        accesses.last = index;
        if (is_store) ++variable.stores;
        if (is_store && is_whole) return;
        variable.death = index;
        accesses.loop_of_last_read = loop_;
    }

    const View& view_;
    const Function& function_;
    Variables result_;
    std::vector<Accesses> accesses_;
    std::vector<Index> region_ends_;
    std::vector<Loop> loops_{{}};
    Index loop_ = 0;
    std::vector<Index> phis_;
};

}  // namespace

Variables find_variables(const View& view) { return Finder(view).run(); }

}  // namespace whittle::analysis
