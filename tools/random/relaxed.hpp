#pragma once

#include "spirv/binary.hpp"

namespace whittle::random {

/// Cuts the result of each RelaxedPrecision operation to 16 bits, as a mobile GPU may. The executor and
/// desktop GPUs ignore that decoration, so they would not show a pass that puts it on the wrong operation.
spirv::Words with_least_precision(spirv::WordSpan words);

}  // namespace whittle::random
