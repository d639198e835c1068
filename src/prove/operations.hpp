// The rows of spirv/operations.inc as terms. tests/prove compares each with its row's value and certainty.
#pragma once

#include "prove/terms.hpp"

namespace whittle::prove {

/// A scalar, and a mask of the bits of it that are undefined.
struct Cell {
    Term value = kFalse;
    Term undefined = kFalse;

    bool operator==(const Cell&) const = default;
};
using Cells = std::vector<Cell>;

inline Cell defined(Terms& terms, Term value) { return {value, terms.like(value, 0)}; }
Cell undefined(Terms& terms, unsigned width);
/// Whether any bit of any of them is undefined.
Term any_undefined(Terms& terms, std::span<const Cell> cells);
Cell choose(Terms& terms, Term condition, Cell a, Cell b);

/// One lane of an operation that has a row. Float operations that differ in `variant` are not known to agree.
Cell apply(Terms& terms, spirv::Op op, unsigned width, std::span<const Cell> args, unsigned variant = 0);

/// The high half of a product.
Term high_half(Terms& terms, Term a, Term b, bool is_signed);

/// What IEEE 754 says of the bits of a Row, as a claim about integers. None if there is no such claim.
std::optional<Term> ieee_claim(Terms& terms, Term row);

}  // namespace whittle::prove
