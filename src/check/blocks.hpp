// Where the scalars of a buffer's type lie.
#pragma once

#include "check/plan.hpp"

namespace whittle::check {

bool ends_in_runtime_array(const spirv::reflection::Type& block);

/// With a runtime array, `wanted` bytes, but room for one element at least.
std::uint64_t block_size(const spirv::reflection::Type& block, std::uint64_t wanted);

/// Adds the scalars of a value at `offset`, as far as they lie before `end`.
void list_scalars(const spirv::reflection::Type& type, std::uint64_t offset, std::uint64_t end, LoopRole role,
                  std::vector<Scalar>& scalars);

/// ".items[3].colour.y" for the scalar that holds byte `offset` of a value; nothing for padding.
std::optional<std::string> path_to(const spirv::reflection::Type& type, std::uint64_t offset);

}  // namespace whittle::check
