// Memory that other invocations or the host can see, as a list of guarded writes of 32-bit words.
#pragma once

#include "prove/operations.hpp"

#include <set>

namespace whittle::prove {

using Spaces = unsigned;
inline constexpr Spaces kShared = 1;
inline constexpr Spaces kBuffers = 2;
inline constexpr Spaces kImages = 4;
inline constexpr Spaces kPayloads = 8;  ///< like shared memory, but it outlives the shader
inline constexpr Spaces kAllSpaces = 15;

/// A binding, a shared variable, or all that device addresses reach. Both shaders have the same ones.
struct Region {
    std::string name;
    Spaces space = kBuffers;
    std::optional<std::pair<std::uint32_t, std::uint32_t>> binding{};  ///< with one, access is robust
    bool is_constant = false;                                          ///< nothing changes it during a job
    bool is_read_only = false;
    bool is_restrict = false;
};

Region binding_region(std::uint32_t set, std::uint32_t binding);
Region push_constants();

struct Place {
    const Region* region = nullptr;
    Term descriptor = kFalse;  ///< its index in an array of them, of 32 bits
    Term address = kFalse;     ///< of 64 bits

    bool operator==(const Place&) const = default;
};

struct Write {
    Term guard = kTrue;
    /// Its address is in words. With no region, others have changed all of `spaces`, and `cell` numbers that
    /// time.
    Place place{};
    Cell cell{};
    Term mask = kFalse;
    Spaces spaces = 0;
};

enum class Overlap : std::uint8_t {
    Any,      ///< buffers may overlap at any offset
    Written,  ///< only those that can be written may
    Whole,    ///< a buffer is apart, or starts where all others do that are not; a test can bind them so
};

class Memory {
public:
    Memory(Terms& terms, Overlap overlap) : terms_(terms), overlap_(overlap) {}

    /// The one of that name, which is added if it is new.
    Region& region(const Region& wanted) { return regions_.try_emplace(wanted.name, wanted).first->second; }
    const std::map<std::string, Region>& regions() const { return regions_; }
    bool is_constant(const Region& region) const {
        return region.is_constant || (region.is_read_only && overlap_ == Overlap::Written);
    }

    /// The word at a place after these writes, wherever `guard` holds.
    Cell read(std::span<const Write> writes, const Place& place, Term guard);
    /// The bits of that word that the writes set through its own binding.
    Term written(std::span<const Write> writes, const Place& place);
    /// Tells apart the times at which others have changed a space.
    Term epoch(std::span<const Write> writes, Spaces space, Term guard);

    Term size_in_bytes(const Place& place);
    Term in_range(const Place& place);
    /// For Overlap::Whole.
    Term is_joined(const Region& region) { return terms_.unknown("joined " + region.name, 1); }
    /// Whether any read or write has asked about the overlap of a read-only buffer with another.
    bool has_used_overlap() const { return has_used_overlap_; }

private:
    Term same_word(const Place& a, const Place& b);
    /// A guard, or a constant if `here` decides it.
    Term seen_from(Term here, Term guard);

    Terms& terms_;
    Overlap overlap_;
    std::map<std::string, Region> regions_;
    bool has_used_overlap_ = false;
};

}  // namespace whittle::prove
