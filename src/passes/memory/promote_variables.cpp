// Turns variables into SSA values.
//
//   x = a;  if (c) x.y = b;  use(x);   =>   use(phi(insert(b, a, 1), a));
#include "analysis/variables.hpp"
#include "ir/sightings.hpp"
#include "passes/rewrite.hpp"

#include <set>

namespace whittle::passes {

using namespace ir;
using analysis::Variable;

namespace {

bool can_promote(const View& view, const Variable& variable) {
    if (variable.escapes || variable.is_indexed) return false;
    // What is set once needs no phi, so it may be an image or a logical pointer.
    const Type type = view.module().type(view.type(Ref::local(variable.declaration)).element);
    return type.is_plain || (variable.is_set_once() && !type.is_storage_only);
}

/// A join has a phi for each variable that changes, with a value for each edge. With many of both that is
/// quadratic, so it draws on the budget, and past that the variables stay in memory.
void pay_for_wide_joins(Context& context, const View& view, analysis::Variables& variables) {
    constexpr Index kFreeEdges = 32;
    const Function& function = view.function();
    for (const Index opener : function.all()) {
        if (function[opener].op != Op::Loop && function[opener].op != Op::Switch) continue;
        const Index end = function.end_of(opener);
        const Index edges = function.edges(end) +
                            (function[opener].op == Op::Loop ? function.edges(function[opener].link) : 0);
        if (edges <= kFreeEdges) continue;
        std::set<Index> changed;
        for (const Index index : Range{opener, end}) {
            const Variable* variable =
                function[index].op == Op::Store ? variables.of(function.args(index)[0]) : nullptr;
            if (variable != nullptr && variable->birth < opener && variable->death >= end - 1 &&
                can_promote(view, *variable)) {
                changed.insert(variables.owner[variable->declaration] - 1);
            }
        }
        // A phi's operand is smaller than an instruction.
        if (context.spend(changed.size() * edges / 2)) continue;
        for (const Index variable : changed) variables.all[variable].escapes = true;
    }
}

/// NVIDIA's driver indexes a vector in a variable with conditional moves, but one that is a value with
/// branches.
void keep_indexed_vectors(const View& view, analysis::Variables& variables) {
    for (const Index index : view.function().all()) {
        const Ref pointer = Ref::local(index);
        if (variables.of(pointer) == nullptr || !view.is_access_chain(pointer) ||
            view.arg_count(pointer) != 2)
            continue;
        const Ref lane = view.skip_copies(view.arg(pointer, 1));
        if (lane.is_local() &&
            !picks_lane(view, lane, view.module().type(view.type(view.arg(pointer, 0)).element).lanes()))
            variables.all[variables.owner[index] - 1].is_indexed = true;
    }
}

class Promoter : public Rewriter {
public:
    Promoter(Builder& out, const Function& source, const analysis::Variables& variables)
        : Rewriter(out, source), variables_(variables), states_(variables.all.size() + 1) {
        may_swap_arms_ = false;  // a variable is retired by its position
        for (Index owner = 1; owner < states_.size(); ++owner) {
            const Variable& variable = variables.all[owner - 1];
            if (!can_promote(in_, variable)) continue;
            const Ref pointer = Ref::local(variable.declaration);
            states_[owner].var =
                out_.make_var(in_.type(pointer).element, in_.attrs(pointer).only(Attrs::kRelaxed));
            deaths_.emplace_back(variable.death, owner);
        }
        std::sort(deaths_.begin(), deaths_.end(), std::greater<>());
        for (const Index index : source.all()) {
            if (source[index].op == Op::Store && owner_of(source.args(index)[0]) != 0)
                stores_.push_back(index);
        }
        for (const Sighting& seen : all_sightings(source)) {
            if (owner_of(seen.value) == 0 || in_.op(seen.value) != Op::Variable) continue;
            states_[owner_of(seen.value)].declarations.push_back(
                {0, seen.location, as_value(module_, seen.subject), {}});
            has_declarations_ = true;
        }
    }

private:
    struct State {
        Var var{};
        Index carried_by = 0;
        std::vector<Sighting> declarations;  // of the source's variables that it holds
    };

    /// As in `Variables::owner`, but 0 for a variable that stays.
    Index owner_of(Ref pointer) const {
        const Index owner = pointer.is_local() ? variables_.owner[pointer.index()] : 0;
        return states_[owner].var != Var{} ? owner : 0;
    }

    void visit(Index index) override {
        const Op op = source_[index].op;
        const Index accessed = op == Op::Load || op == Op::Store ? owner_of(source_.args(index)[0]) : 0;
        if (has_declarations_) show_carried(index);
        if (op == Op::Loop) {
            copy_loop(index, carried_by(index));
        } else if (accessed != 0) {
            access(index, accessed);
        } else if (owner_of(Ref::local(index)) == 0) {
            copy(index);
        }
        if (has_declarations_ && opens_construct(op)) show_assigned(index, source_.end_of(index));
        for (; !deaths_.empty() && deaths_.back().first <= index; deaths_.pop_back()) {
            out_.retire(states_[deaths_.back().second].var);
        }
    }

    /// Tells a debugger of a variable's value, or of one lane's.
    void show(Index owner, Ref value, Index at, std::optional<std::uint64_t> lane = {}) {
        const Location here = module_.locations[source_[at].location];
        for (const Sighting& declared : states_[owner].declarations) {
            // A caller stores its arguments before the callee's scope begins.
            const bool is_in_scope =
                here.scope && here.inlined_at == module_.locations[declared.location].inlined_at;
            sight(out_,
                  lane ? part_of(module_, declared.subject, static_cast<Index>(*lane)) : declared.subject,
                  value, is_in_scope ? source_[at].location : declared.location);
        }
    }

    /// Where the ways through a construct meet, at a Loop or an End: the older variables that it assigns.
    void show_assigned(Index opener, Index join) {
        std::set<Index> owners;
        const Index end = source_.end_of(opener);
        for (auto store = std::ranges::lower_bound(stores_, opener); store != stores_.end() && *store < end;
             ++store)
            owners.insert(owner_of(source_.args(*store)[0]));
        for (const Index owner : owners) {
            const Variable& variable = variables_.all[owner - 1];
            const bool is_alive = variable.birth < opener && variable.death > join;
            if (variable.birth < opener || variable.death > end)
                show(owner, is_alive ? out_.get(states_[owner].var) : Ref(), opener);
        }
    }

    void show_carried(Index index) {
        Index marker = index - 1;
        while (source_[marker].op == Op::Phi) --marker;
        if (source_[marker].op == Op::Loop) show_assigned(marker, marker);
    }

    std::vector<Var> carried_by(Index loop) {
        std::vector<Var> carried;
        const Index end = source_.end_of(loop);
        for (auto store = std::lower_bound(stores_.begin(), stores_.end(), loop);
             store != stores_.end() && *store < end; ++store) {
            const Index owner = owner_of(source_.args(*store)[0]);
            const Variable& variable = variables_.all[owner - 1];
            if (variable.birth > loop || variable.death < loop || states_[owner].carried_by == loop) continue;
            states_[owner].carried_by = loop;
            carried.push_back(states_[owner].var);
        }
        return carried;
    }

    void access(Index index, Index owner) {
        const Inst& inst = source_[index];
        const Var var = states_[owner].var;
        const Ref pointer = source_.args(index)[0];
        const Ref lane = in_.is_access_chain(pointer) ? map(in_.arg(pointer, 1)) : Ref();
        if (inst.op == Op::Load) {
            const Ref whole = out_.get(var);
            const Ref value = lane ? out_.emit(Op::VectorExtractDynamic, inst.type, {whole, lane},
                                               inst.attrs.only(Attrs::kRelaxed))
                                   : whole;
            return define(index, out_.stand_in(value, inst.attrs));
        }
        Ref value = map(source_.args(index)[1]);
        const std::optional<std::uint64_t> fixed_lane = module_.scalar(lane);
        const bool is_known =
            !lane || (fixed_lane && *fixed_lane < module_.type(in_.type(in_.arg(pointer, 0)).element).count);
        if (has_declarations_)
            show(owner, is_known ? value : Ref(), index, is_known ? fixed_lane : std::nullopt);
        if (index > variables_.all[owner - 1].death) return;
        if (lane) {
            const Ref whole = out_.get(var);
            value = out_.emit(Op::VectorInsertDynamic, out_.type_of(whole), {whole, value, lane},
                              in_.attrs(in_.arg(pointer, 0)).only(Attrs::kRelaxed));
        }
        if (has_declarations_ && !is_known) show(owner, value, index);
        out_.set(var, value);
    }

    const analysis::Variables& variables_;
    std::vector<State> states_;                    // by owner
    std::vector<std::pair<Index, Index>> deaths_;  // position and owner, the next one last
    std::vector<Index> stores_;
    bool has_declarations_ = false;
};

}  // namespace

bool promote_variables(Context& context, Function& function) {
    if (!function.has(Op::Variable)) return false;
    const View view(context.module, function);
    analysis::Variables variables = analysis::find_variables(view);
    pay_for_wide_joins(context, view, variables);
    if (context.is_for_gpus()) keep_indexed_vectors(view, variables);
    const bool any = std::any_of(variables.all.begin(), variables.all.end(),
                                 [&](const Variable& variable) { return can_promote(view, variable); });
    return any && rewrite<Promoter>(context, function, variables);
}

}  // namespace whittle::passes
