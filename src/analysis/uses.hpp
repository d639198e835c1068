#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// For each instruction, the position of its last use. A phi uses its operands where its edges meet.
std::vector<ir::Index> last_uses(const ir::Function& function);

/// Whether every value that is defined in a loop or switch within `range`, and used after it, can pass
/// through a phi.
bool can_rejoin_escapes(const ir::View& view, ir::Range range, const std::vector<ir::Index>& last_uses);

}  // namespace whittle::analysis
