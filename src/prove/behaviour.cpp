#include "prove/behaviour.hpp"

namespace whittle::prove {

TermList assumptions_of(Terms& terms, const Behaviour& behaviour) {
    TermList assumptions = behaviour.bounds;
    for (const Fault& fault : behaviour.faults) {
        if (fault.is_fatal)
            assumptions.push_back(
                terms.invert(terms.both(fault.premise, terms.both(fault.guard, fault.condition))));
    }
    return assumptions;
}

void transform(Behaviour& behaviour, const std::function<Term(Term)>& change) {
    const auto each = [&](std::initializer_list<Term*> terms) {
        for (Term* term : terms) *term = change(*term);
    };
    const auto cells = [&](Cells& all) {
        for (Cell& cell : all) each({&cell.value, &cell.undefined});
    };
    each({&behaviour.ends, &behaviour.premise});
    for (auto& entry : behaviour.outputs) cells(entry.second);
    for (Write& write : behaviour.writes) {
        each({&write.guard, &write.place.descriptor, &write.place.address, &write.cell.value,
              &write.cell.undefined, &write.mask});
    }
    for (Event& event : behaviour.events) {
        each({&event.guard, &event.premise});
        cells(event.operands);
    }
    for (Loop& loop : behaviour.loops) {
        each({&loop.entered, &loop.repeats, &loop.premise, &loop.later_premise});
        for (Loop::Variable& variable : loop.variables) each({&variable.first, &variable.next});
    }
    for (Fault& fault : behaviour.faults) each({&fault.guard, &fault.condition, &fault.premise});
    for (Access& access : behaviour.accesses)
        each({&access.guard, &access.place.descriptor, &access.place.address});
    for (Term& bound : behaviour.bounds) each({&bound});
    for (auto& entry : behaviour.ports) each({&entry.second});
    for (auto& entry : behaviour.constants) each({&entry.second});
    for (std::size_t axis = 0; axis < 3; ++axis)
        each({&behaviour.group_size[axis], &behaviour.group_id[axis], &behaviour.group_count[axis]});
}

}  // namespace whittle::prove
