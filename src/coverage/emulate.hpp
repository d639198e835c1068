// The modules of --coverage=emulate and --d3d-coverage. Their inputs must be valid.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::coverage {

/// The module without SPV_MESA_fragment_coverage_mask. It is replayed for each sample if it asks for that, or
/// if the pipeline `splits_pixels` by its minSampleShading. Throws Unsupported, with the reason why that
/// would not be exact.
spirv::Words emulate(const spirv::Binary& module, bool splits_pixels = false);

/// The module with the full coverage mask in place of each input SampleMask. Throws Unsupported.
spirv::Words with_d3d_coverage(const spirv::Binary& module);

/// Whether it has an instruction that writes a buffer or an image.
bool writes_memory(const spirv::Binary& module);

}  // namespace whittle::coverage
