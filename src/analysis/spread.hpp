// A guess at how far apart the lanes of a subgroup have a value, which decides what an access to memory
// costs.
#pragma once

#include "analysis/uniformity.hpp"

namespace whittle::analysis {

inline constexpr float kSubgroupLanes = 32;

/// The lanes hold `distinct` values, which lie in `clusters` of a width of `span` each. A pointer's is in
/// bytes.
struct Spread {
    float distinct = 1;
    float clusters = 1;
    float span = 0;

    /// How many aligned pieces of `size` bytes are touched by an access of `bytes` in each lane.
    float pieces(float bytes, float size) const;
};

/// By instruction.
std::vector<Spread> find_spreads(const ir::View& view, const ir::Decorations& decorations,
                                 const Uniformities& uniformities);

/// The bytes of a type without an explicit layout, or nothing if specialization decides them.
std::optional<std::uint64_t> natural_size(const ir::Module& module, ir::Ref type);

}  // namespace whittle::analysis
