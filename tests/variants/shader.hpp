// Compute shaders that write `uint dst[16]` at binding 0, and may read a uniform block at binding 1.
#pragma once

#include <whittle/execute.hpp>
#include <whittle/specialize.hpp>

#include "spirv/binary.hpp"

#include <gtest/gtest.h>

namespace whittle::testing {

using Words = spirv::Words;

/// The source follows `#version`, the extensions and the declaration of `dst`.
Words compile(const std::string& source, const std::string& extensions = "");

/// The words of a result, which must be valid and have no message.
Words valid(OptimizeResult result);

/// Constant i gets `values[i]`.
Words variant(const PreparedModule& prepared, const Words& values, Effort effort = Effort::FoldAndPrune,
              std::span<const FixedUniform> fixed = {});

/// What one invocation leaves in `dst`, which starts as 0, 1, 2 and so on. `block` is the push constants too.
Words run(spirv::WordSpan module, Words block = {0}, std::vector<Specialization> constants = {});

std::size_t count(spirv::WordSpan module, spirv::Op op);

}  // namespace whittle::testing
