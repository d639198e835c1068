#pragma once

#include "ir/module.hpp"

namespace whittle::ir {

/// The constant that `node` computes, or none: an operand is not constant, or devices may differ on the
/// result.
Ref fold(Module& module, const Node& node);

/// The same for the operations that mix lanes by a formula: dot and matrix products, lengths, packing.
Ref fold_formula(Module& module, const Node& node);

}  // namespace whittle::ir
