// Buffers for the device addresses among a plan's inputs to lead to.
#pragma once

#include "check/plan.hpp"

namespace whittle::check {

/// Adds the buffers, of `words` each, and fixes every address in the plan to the start of one. An address is
/// a pointer, or a 64-bit integer or a pair of words in a member that `traits` find a pointer made from.
/// `pointees` are those of the first shader.
void plan_addresses(Plan& plan, std::span<const spirv::reflection::Type> pointees,
                    std::span<const Traits> traits, std::uint32_t words);

}  // namespace whittle::check
