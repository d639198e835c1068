// An entry point's execution modes.
#pragma once

#include "ir/decorations.hpp"

namespace whittle::ir {

struct EntryModes {
    std::vector<spirv::ExecutionMode> all;
    std::vector<std::uint32_t> first_operands;  ///< of each; 0 for one that has none
    /// A side that is not constant is 0.
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
};

/// For a module that was read with its specialization constants at their defaults.
EntryModes modes_of(Module& module, const Decorations& decorations, const EntryPoint& entry);

}  // namespace whittle::ir
