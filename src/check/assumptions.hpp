// ASSUME (OpAssumeTrueKHR) on a device. Few drivers accept it, and none reports one that is broken.
#pragma once

#include "check/traits.hpp"

namespace whittle::check {

bool has_assumptions(spirv::WordSpan words);

/// The module without SPV_KHR_expect_assume.
spirv::Words drop_assumptions(spirv::WordSpan words);

/// The same, but an ASSUME that does not hold sets the first word of a new storage buffer at `flag` to 1.
spirv::Words watch_assumptions(spirv::WordSpan words, Slot flag);

}  // namespace whittle::check
