// What the rows of operations.inc compute, for scalars of any width.
#pragma once

#include "spirv/operations.hpp"

#include <optional>

namespace whittle::spirv {

/// One lane of one operand: its bits, zero-extended, and how many there are. A boolean has one.
struct Scalar {
    std::uint64_t bits = 0;
    unsigned width = 0;
};

using Scalars = std::array<Scalar, 4>;

enum class Certainty : std::uint8_t {
    Undefined,  ///< the bits are what a shader that counts on some would most likely get
    /// Devices may choose. We round ties to even and fuse nothing, the minimum of a number and a NaN is the
    /// number, and -0 is below +0. The bits of a NaN are a choice too.
    Chosen,
    Exact,  ///< under strict IEEE 754. Functions such as sine are rounded from double precision.
};

struct Computed {
    std::uint64_t bits = 0;
    Certainty certainty = Certainty::Undefined;
};

/// One lane of `op`'s result.
Computed compute(Op op, unsigned result_width, const Scalars& args);

/// The same, or nothing if it is less certain than `least`.
inline std::optional<std::uint64_t> evaluate(Op op, unsigned result_width, const Scalars& args,
                                             Certainty least = Certainty::Exact) {
    const Computed result = compute(op, result_width, args);
    return result.certainty >= least ? std::optional(result.bits) : std::nullopt;
}

}  // namespace whittle::spirv
