// What one invocation of a shader does, for all inputs at once.
#pragma once

#include "prove/memory.hpp"

namespace whittle::prove {

/// Something whose meaning is not modelled: a barrier, an atomic, a subgroup operation, an image store, or
/// any unknown instruction. Two shaders must have the same events in the same order, and then get the same
/// results.
struct Event {
    std::string name;
    Term guard = kTrue;
    Term premise = kTrue;  ///< the loops before it have ended
    Cells operands{};
    Spaces shares = 0;       ///< the memory that others may see and change at this point
    std::size_t writes = 0;  ///< how many came before it
    std::string place{};
};

/// A loop that is not unrolled. Its body has run once, from a state of unknowns that stands for any turn.
struct Loop {
    struct Variable {
        Term unknown, first, next;
    };

    Term entered = kTrue;
    Term repeats = kFalse;
    Term premise = kTrue;        ///< where it is entered
    Term later_premise = kTrue;  ///< where it repeats
    std::vector<Variable> variables{};
    std::size_t depth = 0;
    std::optional<std::size_t> first_event{};  ///< if it has any effect
    std::string place{};
};

/// Where a shader's behaviour is undefined.
struct Fault {
    Term guard = kFalse;
    Term condition = kFalse;
    Term premise = kTrue;
    /// Otherwise the executor gets over it, and it only excuses the same in the second shader.
    bool is_fatal = false;
    std::string cause;
    std::string place;
};

/// A load or store of one scalar or vector in a buffer.
struct Access {
    Place place;  ///< its address is in bytes
    unsigned size = 0;
    Term guard = kTrue;
};

struct Behaviour {
    /// The stage, its modes and whatever else changes what a pipeline does with it.
    std::set<std::string> state;
    std::array<Term, 3> group_size{};
    std::map<std::string, Cells> outputs;
    Term ends = kTrue;  ///< without being discarded
    Term premise = kTrue;
    std::vector<Write> writes;
    std::vector<Event> events;
    std::vector<Loop> loops;
    std::vector<Fault> faults;
    std::vector<Access> accesses;
    /// What rules out the inputs on which an unrolled loop was cut short.
    TermList bounds;

    // What a test can set.
    /// By `exec::Port::key`.
    std::map<std::string, Term> ports;
    std::map<std::uint32_t, Term> constants;  ///< by their ids
    std::array<Term, 3> group_id{};
    std::array<Term, 3> group_count{};
};

/// What holds if it has no fatal fault, and its loops are within their bounds.
TermList assumptions_of(Terms& terms, const Behaviour& behaviour);

/// Replaces each of its terms.
void transform(Behaviour& behaviour, const std::function<Term(Term)>& change);

}  // namespace whittle::prove
