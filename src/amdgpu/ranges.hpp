// The ranges of the integers that go into image instructions and conversions.
#pragma once

#include "ir/module.hpp"

#include <map>

namespace whittle::amdgpu {

/// By instruction and operand: the highest value of each lane, as far as is known there.
using Ranges = std::map<std::pair<ir::Index, ir::Index>, std::vector<std::uint32_t>>;

Ranges find_ranges(ir::Module& module, const ir::Function& function);

}  // namespace whittle::amdgpu
