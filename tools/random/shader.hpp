// Random GLSL compute shaders whose modules have one right result on every conformant device.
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
};

/// The same text for the same arguments, on every platform. Of the options only `size` changes its shape.
std::string generate_shader(std::uint64_t seed, const ShaderOptions& options = {});

// Every shader has the same interface, in set 0:
//
//   binding 0      read only: kInputWords for each invocation
//   bindings 1, 2  one buffer under two types: kSliceWords for each invocation
//   binding 3      written: each invocation's hash
//   binding 4      kCounterWords that all invocations update with atomics
//   binding 5      uniform: kUniformWords, floats from word kUniformFirstFloat
//   binding 6      uniform: kLimitWords, which meet kAssumptions
//   binding 7      read only: kTableWords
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
inline constexpr std::uint32_t kPushWords = 6;
inline constexpr std::uint32_t kPushFirstFloat = 4;

}  // namespace whittle::random
