// Builds what the assumptions say of single inputs into the terms, where ranges can use it.
#pragma once

#include "prove/behaviour.hpp"

namespace whittle::prove {

/// An input that is assumed to be small is replaced with its low bits, in both shaders. Returns what each
/// such input became.
std::map<Term, Term> narrow_inputs(Terms& terms, Behaviour& a, Behaviour& b);

}  // namespace whittle::prove
