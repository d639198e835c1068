// What lets a SPIRV-Tools that lacks SPV_MESA_fragment_coverage_mask read and validate a module with it.
#pragma once

#include "spirv/validate.hpp"

#include <optional>

namespace whittle::spirv {

/// In place: the capability becomes Shader, which it implies, and the built-in becomes a location that no
/// device has; of a struct's member, SampleMask. So every rule for an input still applies.
void hide_coverage(Words& words);

/// The first of the extension's own rules that the module breaks. Throws Error if it is malformed.
std::optional<Validation> check_coverage_rules(const Binary& binary);

}  // namespace whittle::spirv
