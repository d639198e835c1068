// Have the runs reached enough of two shaders to call them the same?
#pragma once

#include "check/check.hpp"

namespace whittle::check {

/// "; 2 of its 3 stores never wrote ...", with their lines; nothing if all did.
std::string missed_stores(const exec::Reach& reach, const std::string& name);

/// Warns of the stores that never ran. If they are most of a shader's, or most of its code never ran, a
/// report that `needs_evidence` loses its verdict.
void weigh_evidence(std::span<const exec::Reach> shaders, std::span<const std::string> names,
                    bool needs_evidence, Report& report);

}  // namespace whittle::check
