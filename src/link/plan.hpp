// The new varyings of two stages. pack.cpp chooses them, and apply.cpp rewrites the stages.
#pragma once

#include "link/motion.hpp"

namespace whittle::link {

/// What may share a location.
struct Class {
    Qualifiers input = 0;
    Qualifiers output = 0;
    std::uint8_t width = 0;

    bool operator==(const Class&) const = default;
};

/// One scalar that is passed.
struct Channel {
    bool is_result = false;  ///< of moved work, and not an output
    Index number = 0;        ///< of the result or the producer's leaf
    Index lane = 0;
    Index slot = 0;
    Index slot_lane = 0;
};

/// The channels of one leaf or result, which stay side by side if they can.
struct Piece {
    Class kind;
    ir::Type scalar;
    SmallVector<Index, kLanes> channels;
    Ref output_vertices, input_vertices;
    bool is_invariant = false;
};

/// A new variable of both stages.
struct Slot {
    Piece held;
    Index location = 0;
    Index component = 0;
    Ref output{}, input{};
};

inline constexpr Index kNoChannel = ~Index{0};

struct Plan {
    /// By variable: whether it gives way to the slots.
    std::vector<bool> free_outputs, free_inputs;
    bool gathers = false;
    std::vector<Channel> channels;
    std::vector<Index> channel_of_input;  ///< by the consumer's lane
    /// The channels of each lane of the moved work, by the consumer's instruction.
    std::map<Index, std::vector<Index>> results;
    std::vector<Slot> slots;
    ir::Refs dropped;  ///< outputs that cannot be taken apart, and that nothing reads
};

/// Declares the slots in both stages, and has the accesses use them. `motion` may be null.
void apply(Plan& plan, Seam& seam, const Accesses& stores, const Accesses& loads, const Motion* motion);

}  // namespace whittle::link
