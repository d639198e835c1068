// How much of memory the lanes of a subgroup touch in one access, which decides what the access costs.
#pragma once

#include "ir/decorations.hpp"
#include "ir/view.hpp"

namespace whittle::analysis {

inline constexpr float kSubgroupLanes = 32;
inline constexpr std::uint32_t kSectorBytes = 32;
inline constexpr std::uint32_t kLineBytes = 128;

struct Footprint {
    float addresses = 1;
    float sectors = 1;
    float lines = 1;
    float conflicts = 1;  ///< the most words that it asks of one bank of shared memory
};

/// From the byte offset of each active lane. It sorts them.
Footprint measure_footprint(std::span<std::uint64_t> offsets);

/// An index of an access chain that is no constant, and the bytes that one step of it moves by.
struct Step {
    ir::Ref index;
    std::uint64_t stride = 0;
};
SmallVector<Step, 4> steps_of(const ir::View& view, const ir::Decorations& decorations, ir::Ref chain);

/// The bytes of a type without an explicit layout, or nothing if specialization decides them.
std::optional<std::uint64_t> natural_size(const ir::Module& module, ir::Ref type);

}  // namespace whittle::analysis
