#pragma once

#include "ir/module.hpp"
#include "spirv/binary.hpp"

namespace whittle::ir {

/// IR to SPIR-V. The functions must be swept. Globals that nothing uses and the host cannot see are left out.
spirv::Words write(Module& module);

}  // namespace whittle::ir
