// Does the second behaviour do only what the first one may?
#pragma once

#include "prove/behaviour.hpp"
#include "prove/search.hpp"

namespace whittle::prove {

struct Refinement {
    Answer answer = Answer::Open;
    std::string about{};  ///< what failed, or is still open
    Model model{};        ///< where it failed
};

/// With each effort of the `Solver` up to `effort`. Throws Unsupported where the two differ in their outline,
/// and Exhausted.
Refinement refine(Terms& terms, Memory& memory, Behaviour& a, Behaviour& b, unsigned effort);

/// Whether the second reads or writes more of some buffer in one access than the first.
bool has_wider_access(Terms& terms, const Behaviour& a, const Behaviour& b);

}  // namespace whittle::prove
