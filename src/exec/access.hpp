// Reads and writes the scalars that pointers lead to, with robust access.
#pragma once

#include "exec/machine.hpp"

namespace whittle::exec {

enum class Space : std::uint8_t {
    Registers,    ///< offsets are slots
    Shared,       ///< offsets are words
    Buffer,       ///< offsets are bytes
    Descriptors,  ///< an array of images, samplers or buffers: offsets are descriptors' numbers
};

/// One scalar that a pointer leads to.
struct Place {
    Space space;
    Cell pointer;
    std::uint32_t offset;  ///< from the pointer
    Cell like;
    Sharing sharing = Sharing::Plain;
    bool is_robust = false;  ///< it is reached through a descriptor
    std::uint32_t end = 0;   ///< of the vector that it is a part of, from the pointer
    /// If the pointer is a device address: what it must be a multiple of. Else 0.
    std::uint32_t alignment = 0;
};

struct Loaded {
    std::uint64_t bits = 0;
    Poison why = 0;
};

/// A read that `modifies` is the first half of an atomic operation.
Loaded read(Machine& machine, const Place& place, Index lane, bool modifies = false);
void write(Machine& machine, const Place& place, Index lane, Loaded value);

/// For all active lanes.
void load_lanes(Machine& machine, const Place& place, Cell out);
void store_lanes(Machine& machine, const Place& place, Cell value);

}  // namespace whittle::exec
