// What a run can note beside its results, for `cost`, `check` and `mutate`.
#pragma once

#include "exec/resources.hpp"

namespace whittle::exec {

/// Chosen when a program is decoded, so that a plain run pays nothing.
enum class Probe : std::uint8_t {
    None,
    Counts,
    Comparisons,
    Rounding,  ///< see `RunOptions::rounding`
};

struct Invocation {
    Extent group{};
    std::uint32_t lane = 0;  ///< its local index, or its place in a batch

    bool operator==(const Invocation&) const = default;
};

/// An instruction of `Program::module()`.
struct Counted {
    std::uint32_t function = 0;
    std::uint32_t instruction = 0;
};

struct Count {
    std::uint64_t runs = 0;       ///< by one invocation each
    std::uint64_t lanes = 0;      ///< the same, and the idle invocations of their subgroups
    std::uint64_t divergent = 0;  ///< of a branch: the runs in which the subgroup did not agree
    /// Of an access chain: the sum of its footprints, each counted once for each of `lanes`.
    std::array<double, 4> footprint{};
};

/// What became of the values that one instruction wrote to a buffer, an image or an output.
struct StoreCount {
    std::uint64_t landed = 0;
    std::uint64_t defined = 0;  ///< of those
    std::uint64_t dropped = 0;  ///< outside the buffer or image
    /// Of the dropped ones: the size that would have held them, in texels or in words.
    Extent needed{};
    bool is_texel = false;
    bool is_output = false;
};

enum class Order : std::uint8_t { Less, Equal, Greater };

/// One lane of a comparison, a minimum, a maximum or a clamp's bound, or one label of a switch.
struct ComparisonSite {
    bool is_equality = false;  ///< it cannot tell Less from Greater, so both count as Less
    std::uint8_t width = 32;
    /// If it is a part of an ASSUME: by Order, those that help to meet it.
    std::array<bool, 3> assumed{};
    std::uint32_t stretch = 0;

    /// An Order, for the operands of a trace.
    std::size_t order_of(std::uint64_t a, std::uint64_t b) const {
        return a == b ? 1 : a < b || is_equality ? 0 : 2;
    }
};

struct ComparisonCover {
    std::array<bool, 3> seen{};  ///< by Order
    Invocation first;            ///< that came there, if any did

    bool is_reached() const { return seen[0] || seen[1] || seen[2]; }
};

/// What one invocation read and compared, in order. It is cut short after some thousands of each.
struct Trace {
    struct Compared {
        std::uint32_t site = 0;
        /// Recoded so that their order is that of unsigned numbers.
        std::uint64_t a = 0;
        std::uint64_t b = 0;
        // How many came before it:
        std::size_t reads = 0;
        std::uint64_t steps = 0;
    };

    std::uint32_t lane = 0;  ///< the caller sets it
    std::vector<const std::uint8_t*> reads;
    std::vector<Compared> comparisons;
    std::size_t since_assumption = 0;  ///< the comparisons before the last ASSUME that it met
    bool broke_assumption = false;
};

/// What all lanes of one workgroup read, as far as some tens of thousands of reads, and which of them
/// faulted.
struct Census {
    struct Read {
        const std::uint8_t* at = nullptr;
        std::uint32_t lane = 0;
    };

    std::vector<Read> reads;
    std::vector<bool> has_faulted;  ///< by lane; an undefined result does not count
};

/// The writes to one place of a buffer or an image: the last one's invocation, and what the first replaced.
struct Write {
    std::uint8_t* at = nullptr;
    std::uint32_t size = 0;
    Invocation by;
    std::array<std::uint8_t, 32> old{};
};

}  // namespace whittle::exec
