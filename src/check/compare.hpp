// Compares what two shaders left in a plan's resources.
#pragma once

#include "check/plan.hpp"

namespace whittle::check {

inline constexpr double kDefaultTolerance = 1e-4;

struct Difference {
    Slot slot;
    std::string resource;
    std::int64_t offset = 0;  ///< in bytes from the start of the buffer or image; outside it for a guard
    std::string member;
    std::string a;
    std::string b;
    /// Set if it is in an output of a vertex or fragment, or in how one ended. There is then no slot or
    /// offset.
    std::optional<std::uint32_t> invocation{};
    std::optional<std::uint32_t> resource_index{};  ///< in the plan
    std::optional<Extent> writer{};                 ///< the global id of the invocation that wrote it last
    std::uint64_t a_bits = 0;
    std::uint8_t size = 0;   ///< of `a_bits`, in bytes; 0 for how an invocation ended
    std::uint32_t line = 0;  ///< of a script's RUN. There is then no slot.
    bool is_fault = false;   ///< B has no other value there, but an undefined one, or a fault
    bool is_call = false;    ///< it is in an exec::Call
};

struct Comparison {
    std::optional<Difference> first;
    bool wrote = false;             ///< A changed a value that could be compared
    bool skipped_floats = false;    ///< A wrote an infinity or NaN that Vulkan leaves undefined
    std::optional<Slot> overflows;  ///< both wrote the same to this buffer's guard
};

/// Whether two values whose bits differ count as the same.
bool close(const Scalar& scalar, std::uint64_t a, std::uint64_t b, double tolerance, double floor);

/// The scalars that two runs left further apart than `compare` allows.
std::vector<Scalar> unlike_scalars(const Contents& contents, const Bytes& before, const Bytes& a,
                                   const Bytes& b, double tolerance);

/// Makes B's bytes equal where A's are undefined, and unequal where only B's are. A mask may be empty.
void apply_undefined(const Bytes& before, Bytes& a, const Bytes& undefined_in_a, Bytes& b,
                     const Bytes& undefined_in_b);

/// Floats may differ by `tolerance` times the larger of the two, or of a floor: 1, or the largest float that
/// A wrote to that resource if that is less. With 0 they must be equal bit for bit, or both NaN.
Comparison compare(const Plan& plan, const std::vector<Bytes>& before, const std::vector<Bytes>& a,
                   const std::vector<Bytes>& b, double tolerance);

}  // namespace whittle::check
