// Looks for an input on which a claim fails, with a SAT solver.
#pragma once

#include "prove/evaluate.hpp"

namespace whittle::prove {

enum class Answer : std::uint8_t { Holds, Fails, Open };

/// Whether `claim` holds wherever the assumptions do. If it fails, `model` says where.
Answer search(Terms& terms, Term claim, std::span<const Term> assumptions, int most_conflicts, Model& model);

/// Whether it holds by its topmost terms alone, with any values for those below.
bool holds_locally(Terms& terms, Term claim, std::size_t most_terms, int most_conflicts);

}  // namespace whittle::prove
