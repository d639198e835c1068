// What --hoist and --uniform-buffers ask of the host, as a module carries it: one OpSourceExtension for each
// record. --strip keeps them.
//
//   whittle.host 1
//   whittle.host uniform SET BINDING      a storage block that became a uniform block
//   whittle.host block SET BINDING        the derived block
//   whittle.host step OPERATION NUMBER... the next step; they are numbered from 0
//   whittle.host word STEP                the next word of the block
#pragma once

#include "spirv/subroutines.hpp"

#include <array>

namespace whittle::spirv {

/// Where a program reads the push constants.
inline constexpr DescriptorPlace kPushPlace{0xFFFFFFFF, 0};
/// The least values that Vulkan allows for maxUniformBufferRange and maxPerStageDescriptorUniformBuffers.
inline constexpr std::uint32_t kMaxUniformBytes = 16384;
inline constexpr std::uint32_t kMaxUniformBlocks = 12;

/// One operation on 32-bit words. A boolean is 0 or 1.
struct HostStep {
    Op op = Op::Nop;
    /// Of a Constant, its bits; of a Load, a set, a binding and a byte offset; of a FunctionParameter, the
    /// axis whose workgroups it counts; else earlier steps.
    std::vector<std::uint32_t> args;

    bool is_leaf() const { return op == Op::Constant || op == Op::Load || op == Op::FunctionParameter; }
    DescriptorPlace place() const { return {args[0], args[1]}; }
    auto operator<=>(const HostStep&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct HostProgram {
    std::vector<HostStep> steps;
    std::vector<std::uint32_t> results;  ///< steps
};

struct HostDuties {
    std::vector<DescriptorPlace> made_uniform;
    std::optional<DescriptorPlace> block;
    HostProgram program;  ///< its results are the block's words: a multiple of four

    std::uint32_t block_size() const { return 4 * static_cast<std::uint32_t>(program.results.size()); }
};

/// Throws Error if the records are malformed, and Unsupported if they are of a later version.
HostDuties read_host_duties(const Binary& binary);

/// The module with these records in place of its own.
Words with_host_duties(const Binary& binary, const HostDuties& duties);

struct Reflection;
/// As `to_json` of the reflection alone, with what the flags changed. It is a part of `whittle_reflect`.
std::string to_json(const Reflection& reflection, const HostDuties& duties);

}  // namespace whittle::spirv
