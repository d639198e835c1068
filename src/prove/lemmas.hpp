// Facts of arithmetic that a SAT solver would not find in any useful time.
#pragma once

#include "prove/terms.hpp"

namespace whittle::prove {

/// The ways to compute a Quotient of 32 bits by a constant with a product. Each equals it on all inputs.
TermList quotients_by_product(Terms& terms, Term quotient);

/// For a term `x - a < b`: a claim, always true, that says the same with `x < a` and `x < a + b`.
std::optional<Term> range_test_lemma(Terms& terms, Term comparison);

}  // namespace whittle::prove
