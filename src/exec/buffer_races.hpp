// Finds the bytes of buffers and images that two invocations access with nothing to order them. That takes
// two runs on the same memory: the first lists the writes, and the second tests each access against them all.
#pragma once

#include "exec/observations.hpp"

#include <unordered_map>

namespace whittle::exec {

/// In `Memory::undefined`: a byte that holds no defined value, and one that never does, since writes race on
/// it.
inline constexpr std::uint8_t kUnsetByte = 1;
inline constexpr std::uint8_t kRacedByte = 2;

enum class Sharing : std::uint8_t { Plain, Coherent, Atomic };

struct Access {
    Invocation by;
    std::uint32_t epoch = 0;  ///< counts the workgroup's barriers
    Sharing sharing = Sharing::Plain;
};

/// Workgroups must come one after the other.
class BufferRaces {
public:
    /// Accesses from `least_ordered` on do not race each other. Coherent ones may be a part of a protocol.
    explicit BufferRaces(Sharing least_ordered) : least_ordered_(least_ordered) {}

    bool is_listing() const { return is_listing_; }
    void end_listing() { is_listing_ = false; }

    /// After the write.
    void list_write(const std::uint8_t* byte, const Access& access);
    /// Whether it races with a write. Writes of one value do not race each other.
    bool races(const std::uint8_t* byte, const Access& access, bool is_write) const;

private:
    /// The writes between two barriers.
    struct Phase {
        std::uint32_t epoch = 0;
        std::uint32_t lane = 0;
        std::uint8_t value = 0;
        bool has_other_lanes = false;
        bool has_other_values = false;
    };
    struct Writes {
        Extent group{};
        bool has_other_groups = false;
        bool has_other_values = false;
        std::vector<Phase> phases;  // of `group`, in order
    };

    Sharing least_ordered_;
    bool is_listing_ = true;
    std::array<std::unordered_map<const std::uint8_t*, Writes>, 2> writes_;  // the ordered ones are second
};

}  // namespace whittle::exec
