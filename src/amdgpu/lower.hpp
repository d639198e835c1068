// A fragment or compute shader as LLVM IR for AMD's processors. docs/amdgpu.md has the conventions.
#pragma once

#include "amdgpu/address.hpp"
#include "amdgpu/registers.hpp"

#include <array>
#include <span>

namespace whittle::amdgpu {

struct Options {
    std::string gpu = "gfx1030";  ///< one that `generation_of` knows
    std::string entry{};          ///< may be empty if there is one fragment or compute entry point
    bool narrows = true;
    bool narrows_relaxed = false;
    bool optimizes = true;
    /// For comparison: descriptors follow a pointer, and LLVM packs the halves.
    bool is_naive = false;
};

struct ImageUse {
    std::string file;
    std::uint32_t line = 0;
    Form form;
    std::vector<const char*> wide;  ///< the operands that keep a flag off
};

/// One of the vectors of four that the hardware interpolates.
struct Attribute {
    std::string built_in;        ///< empty for a location
    std::uint32_t location = 0;  ///< or the place within a built-in
    bool is_flat = false;

    bool operator==(const Attribute&) const = default;
};

struct Lowered {
    std::string gpu;
    std::string entry;
    std::string ir;
    bool is_compute = false;
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    std::uint32_t shared_bytes = 0;
    unsigned user_registers = 0;  ///< the scalar ones that the driver fills
    std::vector<Argument> arguments;
    std::vector<Attribute> attributes;
    /// Each target, with a bit for each channel that it is given.
    std::vector<std::pair<std::string, std::uint32_t>> exports;
    bool discards = false;
    /// The uniforms outside a block, with their offsets in the "uniforms" buffer.
    std::vector<std::pair<std::string, std::uint32_t>> uniforms;
    std::vector<ImageUse> images;
};

/// The module must be valid. Throws Unsupported, which names the feature, and Error.
Lowered lower(std::span<const std::uint32_t> words, const Options& options);

}  // namespace whittle::amdgpu
