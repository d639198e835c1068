// The last step before writing: forms that are known to break a driver are spelled in another way.
// docs/drivers.md lists them, with those that the writer avoids.
#pragma once

#include "ir/module.hpp"
#include "spirv/binary.hpp"

namespace whittle::passes {

void avoid_driver_faults(ir::Module& module, const spirv::Binary& input);

}  // namespace whittle::passes
