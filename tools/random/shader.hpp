// Random GLSL shaders whose modules have one right result on every conformant device.
#pragma once

#include <cstdint>
#include <string>

namespace whittle::random {

struct ShaderOptions {
    /// About how many statements. The module grows in proportion.
    std::uint32_t size = 16;
    /// Computes with infinities and NaNs, and shows the sign of zero. The device must honour
    /// SignedZeroInfNanPreserve.
    bool special_floats = true;
    /// Has 16 invocations in a workgroup. With one, no branch diverges.
    bool divergence = true;
    /// Accesses buffers and images out of bounds. The device must be robust.
    bool edges = true;
    /// Counts on zero from a load out of bounds even after a store there, where Vulkan allows the stored
    /// value too. Without it, what is stored and loaded again is `volatile`.
    bool reloads = true;
    /// Samples the very memory that it writes. Only the executor keeps those in order.
    bool overlays = false;
    /// Specialization constants decide many of its branches.
    bool is_ubershader = false;
    /// A compute, vertex or fragment shader with an interface of its own, for `check` to fill. It mixes types
    /// of all sizes with what features.cpp lists.
    bool is_mixed = false;
    /// A mixed shader also has what only the executor gives one result for: inexact floats, and subgroup
    /// operations in divergent control flow.
    bool is_for_executor = false;
};

/// The same text for the same arguments, on every platform. The options that avoid a driver's bugs do not
/// change its shape, apart from `edges`.
std::string generate_shader(std::uint64_t seed, const ShaderOptions& options = {});

/// The extension of a file with that text: ".comp", ".vert" or ".frag".
std::string extension_of(const std::string& source);

// The job that a mixed shader is written for. It stays in bounds, unless it mentions kOutside.
inline constexpr std::uint32_t kMixedGroups = 2;
inline constexpr std::uint32_t kMixedWords = 768;
inline constexpr std::uint32_t kMixedImageSize = 8;
inline constexpr const char* kOutside = "OUTSIDE";
/// Its specialization constants below this id may have any value.
inline constexpr std::uint32_t kFreeConstants = 8;

// Every other shader is a compute shader with the same interface, in set 0:
//
//   binding 0      read only: kInputWords for each invocation
//   bindings 1, 2  one buffer under two types: kSliceWords for each invocation
//   binding 3      written: each invocation's hash
//   binding 4      kCounterWords that all invocations update with atomics
//   binding 5      uniform: kUniformWords, floats from word kUniformFirstFloat
//   binding 6      uniform: kLimitWords, which meet kAssumptions
//   binding 7      read only: kTableWords
//   binding 8      kEdgeWords, of which invocation i owns four from 4i - 6 on: too few for the first and the
//   last binding 9      uniform: kFarWords, less than its block bindings 10-12 one image, twice for storage
//   and then sampled: a row of kImageWidth for the first invocations binding 13     the texels of binding 8
//   bindings 14-15 as 12 and 13, with memory of their own
//   push constants kPushWords, floats from word kPushFirstFloat
//   constant ids   0 is an int, 1 a uint, 2 a bool
//
// Other integers may hold anything. Floats must be multiples of 1/4 from -128 to 128.
inline constexpr std::uint32_t kInputWords = 8;
inline constexpr std::uint32_t kSliceWords = 16;
inline constexpr std::uint32_t kCounterWords = 6;
inline constexpr std::uint32_t kUniformWords = 44;
inline constexpr std::uint32_t kUniformFirstFloat = 28;
inline constexpr std::uint32_t kLimitWords = 44;
inline constexpr std::uint32_t kTableWords = 12;
inline constexpr std::uint32_t kEdgeWords = 156;
inline constexpr std::uint32_t kFarWords = 64;
inline constexpr std::uint32_t kImageWidth = 4;
inline constexpr std::uint32_t kImageHeight = 40;
inline constexpr std::uint32_t kPushWords = 6;
inline constexpr std::uint32_t kPushFirstFloat = 4;

}  // namespace whittle::random
