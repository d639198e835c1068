// Makes new inputs of old ones by chance. That gets through what steering one word at a time does not: a
// decoder's tests of a whole block, or sizes that must suit each other.
#pragma once

#include "check/search.hpp"

namespace whittle::check {

/// What is kept from one try to the next.
struct Breeding {
    Effort effort = 0;
    /// Data that a loop depends on is small in generated inputs. A decoder's loops end on any bits, so those
    /// are tried until they have made so many runs endless.
    int endless_runs_left = 3;
};

/// Changes some of the parameters, and much of the data, that the first workgroup reads. Invocations that
/// then fault get their old data back. Returns what that workgroup does on the new input, unless it still
/// faults.
std::optional<exec::Outcome> breed(const Plan& plan, const exec::Program& program, Case& input,
                                   Random& random, Breeding& state);

}  // namespace whittle::check
