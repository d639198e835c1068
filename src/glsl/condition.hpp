// The value of an #if's expression.
#pragma once

#include <span>
#include <string_view>

namespace whittle::glsl {

/// The tokens have no macro and no `defined` left, so any name is 0. A malformed expression has some value:
/// its message is glslang's to give.
bool holds(std::span<const std::string_view> tokens);

}  // namespace whittle::glsl
