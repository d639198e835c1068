// Fetching and shading the vertices of one instance.
#pragma once

#include "raster/draw.hpp"

namespace whittle::raster {

/// None is an undefined value.
using Value = std::optional<std::uint64_t>;
/// By the ports of the vertex shader.
using Vertex = std::span<const Value>;

/// How many vertices or fragments are shaded at once.
inline constexpr std::uint32_t kBatch = 256;

class Vertices {
public:
    /// An index that occurs twice is shaded once. False if the observer ended the draw.
    bool shade(const Draw& draw, std::uint32_t instance, const Stage& stage,
               const exec::Resources& resources);
    /// In the order of the draw.
    Vertex operator[](std::size_t i) const { return std::span(values_).subspan(slots_[i] * ports_, ports_); }

private:
    std::size_t ports_ = 0;
    std::vector<std::uint32_t> slots_;
    std::vector<Value> values_;
};

/// The output ports that hold the elements of a built-in.
std::vector<std::size_t> find_outputs(const exec::Program& program, spirv::BuiltIn built_in);

[[noreturn]] void unsupported_input(const exec::Port& port);

}  // namespace whittle::raster
