// Edits that need no IR, so they also work at -O0 and on modules that the IR cannot hold.
#pragma once

#include <whittle/optimize.hpp>

#include "spirv/binary.hpp"

namespace whittle::spirv {

/// Without names, source text, line numbers and debug info.
Words strip_debug_info(const Binary& binary);

bool has_assumptions(const Binary& binary);
/// Without OpAssumeTrueKHR, and without its capability and extension if nothing else needs them.
Words remove_assumptions(const Binary& binary);

/// With these specialization constants turned into plain ones. Warns of an id that the module lacks, and
/// throws Error for a value that does not fit its constant's type.
Words specialize(const Binary& binary, std::span<const Specialization> values,
                 std::vector<Diagnostic>& warnings);

}  // namespace whittle::spirv
