#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// For each instruction, whether it is an ASSUME, or is there only to work one out. No build has these.
std::vector<bool> find_assumed_code(const ir::View& view);

}  // namespace whittle::analysis
