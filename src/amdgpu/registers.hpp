// What a driver must put into a shader's registers.
#pragma once

#include "amdgpu/code.hpp"

namespace whittle::amdgpu {

/// A descriptor, an array of them, or a value that the hardware gives.
struct Argument {
    /// "image", "sampler", "buffer", "texel_buffer", "push_constants", "uniforms", "table", or a system
    /// value's name
    std::string kind;
    std::string type;  ///< LLVM's
    std::string name{};
    std::optional<std::pair<std::uint32_t, std::uint32_t>> set_and_binding{};
    /// Of an array. With 0, it has no bound, and the table holds its address.
    std::optional<std::uint32_t> count{};
    bool is_vector_register = false;
    // One of these is set once it is placed.
    std::optional<unsigned> first_register{};
    std::optional<unsigned> table_offset{};

    /// In registers, of one.
    unsigned size() const;
    /// The function's parameter.
    Scalar parameter() const {
        return {type, (is_vector_register ? "%vgpr" : "%sgpr") + std::to_string(first_register.value_or(0))};
    }
};

inline constexpr const char* kTableType = "ptr addrspace(4)";

/// Puts descriptors in the first `room` scalar registers, the largest first, so that each is aligned and
/// needs no copy. Arrays, and what does not fit, go to a table, whose address is added to the arguments.
/// Returns how many registers it took. Without `aligns`, the table's address comes first, as is usual.
unsigned place_descriptors(std::vector<Argument>& arguments, unsigned room, bool aligns);

}  // namespace whittle::amdgpu
