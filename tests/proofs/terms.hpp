// SPIR-V's operations as terms of Z3, from the last column of spirv/operations.inc.
#pragma once

#include "spirv/enums.gen.hpp"

#include <z3++.h>

#include <vector>

namespace z3 {

// What analysis/bounds.hpp needs of a word, beyond Z3's own.
inline expr like(const expr& word, std::int64_t value) {
    return word.ctx().bv_val(value, word.get_sort().bv_size());
}
inline expr width_of(const expr& word) { return like(word, word.get_sort().bv_size()); }
inline expr product_fits(const expr& a, const expr& b) { return bvmul_no_overflow(a, b, false); }

}  // namespace z3

namespace whittle::proofs {

/// Adds to `defined` what must hold for the result to have a value. Floats may be IEEE 754 or real numbers.
z3::expr operation(spirv::Op op, const std::vector<z3::expr>& args, z3::expr& defined);

/// "proved", "unknown", or a counterexample.
std::string prove(const z3::expr& claim);

}  // namespace whittle::proofs
