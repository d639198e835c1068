#include "ir/sweep.hpp"

#include "ir/sightings.hpp"

#include <algorithm>
#include <set>

namespace whittle::ir {
namespace {

class Sweeper {
public:
    Sweeper(Module& module, Function& function)
        : function_(function), view_(module, function), states_(function.size()), places_(function.size()) {}

    bool run(bool keeps_dead_code) {
        if (function_.has(Op::CopyObject)) skip_copies();
        find_roots();
        for (const Index index : keeps_dead_code ? function_.all() : Range{}) {
            if (function_[index].op != Op::Nop && view_.skip_copies(Ref::local(index)) == Ref::local(index))
                places_[index] = 1;
        }
        // Most marks point backward, so one walk from the end finds them in the order of memory.
        for (Index cursor = function_.size() - 1; cursor > 0; --cursor) {
            if (places_[cursor] == 0) continue;
            for (Index index = cursor;;) {
                spread(index, cursor);
                if (pending_.empty()) break;
                index = pending_.back();
                pending_.pop_back();
            }
        }
        places_[0] = 0;
        if (count_sightings(function_) != 0) move_sightings();
        return compact();
    }

private:
    struct State {
        Index parent = 0;  // the construct around it
        // What lives as soon as this does: a construct's markers and jumps, a variable's stores.
        Index first_follower = 0;
        Index next_follower = 0;
    };

    void spread(Index index, Index cursor) {
        Index* const places = places_.data();
        const Index size = function_.size();
        const auto mark = [&](Index other) {
            if (other > cursor && places[other] == 0) pending_.push_back(other);
            places[other] = 1;
        };
        // A global or a literal marks instruction 0, which spares a branch that is hard to predict.
        for (const Ref arg : function_.args(index)) mark(arg.bits() < size ? arg.bits() : 0);
        mark(states_[index].parent);
        for (Index follower = states_[index].first_follower; follower != 0;
             follower = states_[follower].next_follower)
            mark(follower);
    }

    void keep(Index index) { places_[index] = 1; }

    void follow(Index leader, Index follower) {
        if (leader == 0) return keep(follower);
        states_[follower].next_follower = states_[leader].first_follower;
        states_[leader].first_follower = follower;
    }

    void skip_copies() {
        for (Inst& inst : function_.code) {
            for (Ref& operand : std::span(function_.operands).subspan(inst.first, inst.count)) {
                if (!operand.is_local() || function_[operand.index()].op != Op::CopyObject) continue;
                const Ref origin = view_.skip_copies(operand);
                inst.is_simplest &= origin == operand;
                operand = origin;
            }
        }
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
        for (const Index index : function_.all()) {
            const Inst& inst = function_[index];
            states_[index].parent = open;
            if (inst.effect < Effect::Writes) continue;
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
                if (function_.edges(index) == 0) keep(open);
                joined = open;
                open = states_[open].parent;
                break;
            case Op::Phi: states_[index].parent = joined; break;
            case Op::Jump:
            case Op::Repeat: follow(states_[inst.link].parent, index); break;
            case Op::Unreachable: follow(open, index); break;
            case Op::Store: follow(filled_variable(index), index); break;
            case Op::FunctionParameter: keep(index); break;
            default:
                if (inst.effect == Effect::Writes) keep(index);
            }
        }
    }

    /// Appends what is left of a sighting whose value may be dead.
    void salvage(Sighting seen, std::vector<Sighting>& kept, int depth) {
        Module& module = view_.module();
        const auto is_dead = [&] {
            return seen.value && seen.value.is_local() && places_[seen.value.index()] == 0;
        };
        // The debugger takes the sign from the variable's own type.
        const auto keeps_bits = [&](Ref value) {
            if (view_.op(value) != Op::Bitcast) return view_.op(value) == Op::CopyObject;
            const Type from = view_.type(view_.arg(value, 0));
            const Type to = view_.type(value);
            return from.lane_kind == to.lane_kind && from.width == to.width;
        };
        while (is_dead() && keeps_bits(seen.value)) seen.value = view_.arg(seen.value, 0);
        if (!is_dead()) return kept.push_back(seen);
        if (op_of_subject(module, seen.subject) == DebugOp::Declare) return;
        const Index count = view_.type(seen.value).count;
        if (view_.op(seen.value) != Op::CompositeConstruct || view_.arg_count(seen.value) != count ||
            count > kMaxLanes || depth == 0)
            return kept.push_back({seen.position, seen.location, seen.subject, {}});
        for (Index i = 0; i < count; ++i)
            salvage(
                {seen.position, seen.location, part_of(module, seen.subject, i), view_.arg(seen.value, i)},
                kept, depth - 1);
    }

    /// Each goes to the next instruction that lives. Its value is numbered with the other operands.
    void move_sightings() {
        constexpr int kDeepestPart = 3;
        std::vector<Sighting> kept;
        Index passed = 1;
        Index place = 1;
        for (Sighting seen : all_sightings(function_)) {
            if (seen.position >= function_.size()) break;
            // What one way through a construct assigns does not hold once that construct is gone.
            const Index parent = states_[seen.position].parent;
            if (parent != 0 && places_[parent] == 0) seen.value = {};
            for (; passed < seen.position; ++passed) place += places_[passed] != 0 ? 1U : 0U;
            seen.position = place;
            if (seen.value || op_of_subject(view_.module(), seen.subject) == DebugOp::Value)
                salvage(seen, kept, kDeepestPart);
        }
        // Of those with one position and one subject, only the last can be seen.
        std::set<std::tuple<Index, std::uint32_t, std::uint32_t>> later;
        std::ranges::reverse(kept);
        std::erase_if(kept, [&](const Sighting& seen) {
            const Ref call = view_.module().locations[seen.location].inlined_at;
            return !later.emplace(seen.position, seen.subject.bits(), call.bits()).second;
        });
        std::ranges::reverse(kept);
        set_sightings(function_, kept);
    }

    bool compact() {
        Inst* const code = function_.code.data();
        Index* const places = places_.data();
        const Range all = function_.all();
        Index size = 1;
        bool removed_structure = false;
        function_.ops.reset();
        for (const Index index : all) {
            const Inst& inst = code[index];
            if (places[index] != 0) {
                places[index] = size++;
                function_.note(inst.op);
            } else {
                removed_structure |=
                    inst.op == Op::End || inst.op == Op::Store || inst.effect == Effect::Reads;
            }
        }
        if (size == all.last) return false;
        // Those of dead instructions stay in the array, and are never read again.
        for (Ref& operand : function_.operands) {
            const bool is_local = operand.bits() < all.last;
            const Index place = places[is_local ? operand.bits() : 0];
            operand = Ref::from_bits(is_local ? place : operand.bits());
        }
        for (const Index index : all) {
            Inst& inst = code[index];
            if (places[index] == 0) continue;
            if (inst.link != 0 && inst.op != Op::Variable && inst.op != Op::FunctionParameter)
                inst.link = places[inst.link];
            code[places[index]] = inst;
        }
        function_.code.resize(size);
        return removed_structure;
    }

    Function& function_;
    View view_;
    std::vector<State> states_;
    std::vector<Index> places_;   // not 0 once it is known to live, and in the end its new index
    std::vector<Index> pending_;  // marked behind the cursor
};

}  // namespace

bool sweep(Module& module, Function& function) {
    return !function.code.empty() && Sweeper(module, function).run(false);
}

void close_gaps(Module& module, Function& function) { Sweeper(module, function).run(true); }

}  // namespace whittle::ir
