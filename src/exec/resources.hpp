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

struct Resources {
    /// By set and binding.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Descriptor>> bindings;
    std::span<std::uint8_t> push_constants;
};

}  // namespace whittle::exec
