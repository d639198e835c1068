// What a shader runs on. The caller owns all the bytes.
#pragma once

#include "spirv/grammar.hpp"
#include "workload/image.hpp"

#include <array>
#include <map>
#include <optional>
#include <vector>

namespace whittle::exec {

using workload::Channel;
using workload::Compare;
using workload::Extent;
using workload::Image;
using workload::Sampler;
using workload::Wrap;

struct Memory {
    std::span<std::uint8_t> bytes;
    /// Empty, or as long as `bytes`: a run sets those that it left without a defined value.
    std::span<std::uint8_t> undefined;
};

/// A buffer uses only `memory`, and a sampler only `sampler`.
struct Descriptor {
    Memory memory;
    Image image;
    Sampler sampler;
};

// Sets that no shader can name. Each has only binding 0.
/// The buffers that device addresses lead to. Element i starts at `address_of(i)`.
inline constexpr std::uint32_t kAddressedSet = 0xFFFFFFFD;
/// The record of a ray tracing shader in its binding table.
inline constexpr std::uint32_t kShaderRecordSet = 0xFFFFFFFE;

constexpr std::uint64_t address_of(std::uint32_t element) { return (element + std::uint64_t{1}) << 32; }

struct Resources {
    /// By set and binding.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Descriptor>> bindings;
    std::span<std::uint8_t> push_constants;
};

}  // namespace whittle::exec
