// The one definition of what each lanewise operation computes.
#pragma once

#include "ir/inst.hpp"

#include <array>
#include <optional>

namespace whittle::ir {

/// One lane of one operand: its bits, zero-extended, and how many there are. A boolean has one.
struct Scalar {
    std::uint64_t bits = 0;
    unsigned width = 0;
};

using Scalars = std::array<Scalar, 4>;

/// One lane of `op`'s result under strict IEEE 754, or nothing where SPIR-V leaves it undefined or lets
/// devices choose. A NaN result is among those, since its bits are the device's choice. Functions such as
/// sine are rounded from double precision, so they have no value at 64 bits.
std::optional<std::uint64_t> evaluate(Op op, unsigned result_width, const Scalars& args);

/// The same, but with a value wherever devices may choose: ties go to even, nothing is fused, the minimum of
/// a number and a NaN is the number, and -0 is below +0. It agrees with `evaluate` wherever that has a value.
std::optional<std::uint64_t> evaluate_choosing(Op op, unsigned result_width, const Scalars& args);

/// Whether a device may compute `op` by any formula that is precise enough.
bool is_approximate(Op op);

}  // namespace whittle::ir
