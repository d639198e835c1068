// Builds one input: validates it, optimizes it, and validates the result.
#pragma once

#include <whittle/optimize.hpp>

#include "driver/input.hpp"

namespace whittle::driver {

struct BuildOptions {
    InputOptions input;
    OptimizeOptions optimize;
    bool validate = true;
};

/// An input on which the validator has no verdict is built, with a warning. Throws Error.
spirv::Words build(const Input& input, const BuildOptions& options, Diagnostics& diagnostics);

/// Throws Error unless `output` passes the rules that `input` passed.
void validate_output(const Input& input, const spirv::Validation& passed, spirv::WordSpan output,
                     const OptimizeOptions& options);

}  // namespace whittle::driver
