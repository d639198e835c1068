#pragma once

#include "analysis/fixed_values.hpp"
#include "analysis/uniformity.hpp"

namespace whittle::analysis {

/// The most 32-bit registers that are live at once in a lane, if the code runs in the order in which it
/// stands. Constants, conditions and what the host has bound need none.
ir::Index count_live_registers(const ir::View& view, const Uniformities& uniformities,
                               const FixedValues& fixed);

}  // namespace whittle::analysis
