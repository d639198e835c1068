#pragma once

#include "spirv/binary.hpp"

namespace whittle::spirv {

/// A hash of a module that ignores its names, its debug information and how its ids are numbered. Recipes
/// store it, so it must stay the same from release to release. Throws Error.
std::uint64_t fingerprint(const Binary& binary);

}  // namespace whittle::spirv
