// Which lanes of each vector something reads.
#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

using LaneMask = std::uint16_t;
inline constexpr LaneMask kAllLanes = 0xFFFF;

/// The lanes of an operand that the `needed` lanes of an instruction's result come from.
LaneMask lanes_of_operand(const ir::View& view, ir::Index index, ir::Index operand, LaneMask needed);

/// By instruction.
std::vector<LaneMask> needed_lanes(const ir::View& view);

}  // namespace whittle::analysis
