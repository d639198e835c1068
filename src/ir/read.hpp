#pragma once

#include "ir/builder.hpp"
#include "spirv/binary.hpp"

namespace whittle::ir {

struct ReadOptions {
    Peephole* peephole = nullptr;
    bool fast_math = false;
    /// For running the module rather than changing it: every instruction stays as it is written, and
    /// specialization constants have their default values.
    bool is_literal = false;
    bool assumes_in_bounds = false;
    bool keeps_specialization = false;  ///< even if it `is_literal`
};

/// SPIR-V to IR. The functions come straight from the builder, so they are yet to be swept.
///
/// Throws Error if the module is malformed, and Unsupported if it uses what the IR cannot hold.
Module read(const spirv::Binary& binary, const ReadOptions& options = {});

}  // namespace whittle::ir
