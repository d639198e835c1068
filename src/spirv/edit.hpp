// Edits that need no IR, so they also work at -O0 and on modules that the IR cannot hold.
#pragma once

#include <whittle/optimize.hpp>

#include "spirv/binary.hpp"

namespace whittle::spirv {

/// Without names, source text, line numbers and debug info.
Words strip_debug_info(const Binary& binary);

/// Without NonSemantic instructions and the decorations that only describe HLSL source.
Words strip_non_semantic(const Binary& binary);

bool has_assumptions(const Binary& binary);
/// Without OpAssumeTrueKHR, and without its capability and extension if nothing else needs them.
Words remove_assumptions(const Binary& binary);

/// With these specialization constants turned into plain ones. Warns of an id that the module lacks, and
/// throws Error for a value that does not fit its constant's type.
Words specialize(const Binary& binary, std::span<const Specialization> values,
                 std::vector<Diagnostic>& warnings);
/// The same, but they stay specialization constants, with these values as their defaults.
Words set_defaults(const Binary& binary, std::span<const Specialization> values,
                   std::vector<Diagnostic>& warnings);
/// With each scalar specialization constant turned into a plain one of its default value.
Words freeze_constants(const Binary& binary);

}  // namespace whittle::spirv
