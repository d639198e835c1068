// Builds one input: validates it, optimizes it, and validates the result.
#pragma once

#include "driver/input.hpp"
#include "passes/trace.hpp"

#include <functional>

namespace whittle::driver {

struct BuildOptions {
    InputOptions input;
    OptimizeOptions optimize;
    bool validate = true;
    /// Whether to say so when the validator has no verdict. Builds take any message from glslc as a failure.
    bool warns_unvalidated = true;
    /// Applied in order to a valid input, before the optimizer.
    std::vector<std::function<spirv::Words(const spirv::Binary&, Diagnostics&)>> edits{};
    passes::Watch watch{};
    /// --fix: members of blocks, as BLOCK.MEMBER=VALUES. They become constants after the edits.
    std::vector<std::string> fixes{};
    bool clamps_indices = false;  ///< after the optimizer
};

/// With the edits and the fixes.
spirv::Words edited(const Input& input, const BuildOptions& options, Diagnostics& diagnostics);

/// An input on which the validator has no verdict is built, with a warning. Throws Error.
spirv::Words build(const Input& input, const BuildOptions& options, Diagnostics& diagnostics,
                   passes::Trace* trace = nullptr);

/// The pass that made a build wrong. `is_wrong` is asked only about valid modules.
std::optional<passes::Culprit> find_culprit(const Input& input, const BuildOptions& options,
                                            const std::function<bool(spirv::WordSpan)>& is_wrong);

/// Throws Error unless `output` passes the rules that `input` passed.
void validate_output(const Input& input, const spirv::Validation& passed, spirv::WordSpan output,
                     const BuildOptions& options);

}  // namespace whittle::driver
