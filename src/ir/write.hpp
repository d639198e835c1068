#pragma once

#include "ir/module.hpp"
#include "spirv/binary.hpp"

namespace whittle::ir {

/// Whether a branch whose first arm is empty gets a block for it. NVIDIA's driver can do worse without one.
enum class EmptyArms : std::uint8_t { Dropped, Kept };

/// IR to SPIR-V. The functions must be swept. Globals that nothing uses and the host cannot see are left out.
spirv::Words write(Module& module, EmptyArms empty_arms = EmptyArms::Dropped);

}  // namespace whittle::ir
