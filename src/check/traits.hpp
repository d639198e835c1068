// What a check must know of a module's code, beyond its interface.
#pragma once

#include "spirv/binary.hpp"

#include <array>
#include <compare>
#include <map>
#include <set>

namespace whittle::check {

inline constexpr std::uint32_t kPushConstants = 0xFFFFFFFF;
inline constexpr std::uint32_t kAllMembers = 0xFFFFFFFF;

/// A descriptor's place. Push constants have kPushConstants as their set.
struct Slot {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;

    auto operator<=>(const Slot&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

enum class LoopRole : std::uint8_t {
    None,
    Bound,  ///< a loop's exit depends on it
    Step,   ///< through arithmetic, so that with 0 or 1 the loop may never end
};

struct Traits {
    /// By slot and the block's member, or kAllMembers.
    std::map<std::pair<Slot, std::uint32_t>, LoopRole> loop_roles;
    /// Vulkan allows one result for each float operation: they are correctly rounded and `precise`, under
    /// SignedZeroInfNanPreserve.
    bool exact_floats = false;
    /// The members, as in `loop_roles`, that a device address is made from.
    std::set<std::pair<Slot, std::uint32_t>> address_sources;
    bool has_addresses = false;
    bool has_atomics = false;
    /// Which components of the workgroup's id, or of the global one, it picks out.
    std::array<bool, 3> axes{};
    bool asks_array_length = false;
    bool compares_depth = false;

    LoopRole loop_role(Slot slot, std::uint32_t member) const;
};

/// The module must be valid.
Traits find_traits(spirv::WordSpan words);

}  // namespace whittle::check
