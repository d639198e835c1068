#pragma once

#include "ir/module.hpp"

namespace whittle::passes {

/// After the pipeline, which has more to do if this returns true.
bool relate_masks(ir::Module& module);

}  // namespace whittle::passes
