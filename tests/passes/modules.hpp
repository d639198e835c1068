// Making modules for the optimizer's tests, and looking at the results.
#pragma once

#include <whittle/optimize.hpp>

#include "spirv/binary.hpp"

#include <string>

namespace whittle::testing {

/// GLSL or SPIR-V text. Without a `#version` or `OpCapability` of its own, it follows the declarations in
/// cases/prelude.comp or cases/prelude.spvasm.
spirv::Words compile(const std::string& source, const std::string& target_env = "vulkan1.1",
                     bool debug_info = false);

/// Expects that the result is valid and has the same interface, unless the options change that.
spirv::Words optimized(spirv::WordSpan words, const OptimizeOptions& options = {});

/// The module's functions as IR text, with no pass run.
std::string ir_text(spirv::WordSpan words);

std::size_t count_of(std::string_view text, std::string_view part);

}  // namespace whittle::testing
