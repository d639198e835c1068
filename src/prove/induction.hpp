// Pairs the loops of two shaders, and guesses which of their variables are equal on every turn.
#pragma once

#include "prove/behaviour.hpp"

namespace whittle::prove {

/// Two terms must be equal wherever `given` holds.
struct Obligation {
    Term given, a, b;
    std::string about;
};

/// Gives variables that seem equal one unknown, in both shaders. Returns what must hold for that to be right:
/// the loops are entered and repeated together, and such variables start equal and stay so. Throws
/// Unsupported if the loops cannot be paired.
std::vector<Obligation> pair_loops(Terms& terms, Behaviour& a, Behaviour& b);

}  // namespace whittle::prove
