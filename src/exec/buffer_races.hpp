// Finds the bytes of buffers and images that two invocations access with nothing to order them.
#pragma once

#include "exec/observations.hpp"

#include <unordered_map>

namespace whittle::exec {

/// In `Memory::undefined`: a byte that holds no defined value, and one that never does, since it is raced on.
inline constexpr std::uint8_t kUnsetByte = 1;
inline constexpr std::uint8_t kRacedByte = 2;

/// Atomic and coherent accesses are Ordered: they may be part of a protocol, so they do not race each other.
enum class Access : std::uint8_t { Read, Write, Ordered };

/// Workgroups must come one after the other.
class BufferRaces {
public:
    /// Returns whether the access races with an earlier one. `epoch` counts the workgroup's barriers.
    bool add(const std::uint8_t* byte, Access access, const Invocation& by, std::uint32_t epoch);

private:
    /// All the accesses of one kind to a byte.
    struct History {
        Invocation last;
        std::uint32_t epoch = 0;  // 0 if there was none
        bool has_other_lanes = false;
        bool has_other_groups = false;
    };

    std::unordered_map<const std::uint8_t*, std::array<History, 3>> bytes_;
};

}  // namespace whittle::exec
