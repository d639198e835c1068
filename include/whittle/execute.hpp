// Runs a SPIR-V module on whittle's CPU executor, for a test. docs/executor.md says what it computes.
// Later releases stay compatible in source, not in binary form: structs gain fields at their end.
#pragma once

#include <whittle/optimize.hpp>

#include <array>
#include <cstddef>
#include <optional>

namespace whittle {

/// Texels are tightly packed: columns, then rows, slices or layers, and levels.
struct ImageLayout {
    enum class Channel : std::uint8_t { Float, Unorm, Snorm, Sint, Uint };

    std::array<std::uint32_t, 3> size{1, 1, 1};  ///< the third is 1 unless the image is 3D
    Channel channel = Channel::Unorm;
    std::uint32_t channels = 4;       ///< 1 to 4
    std::uint32_t channel_bytes = 1;  ///< 1, 2 or 4
    std::uint32_t layers = 1;         ///< a cube has six
    std::uint32_t levels = 1;
};

struct SamplerState {
    enum class Wrap : std::uint8_t { Repeat, Mirror, Clamp };

    bool is_linear = false;  ///< within and between levels
    Wrap wrap = Wrap::Repeat;
};

/// A buffer, an image or a sampler. Several with one set and binding make an array.
struct Binding {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;
    std::span<std::byte> bytes{};  ///< the shader's writes go here
    std::optional<ImageLayout> image{};
    SamplerState sampler{};
};

/// An input or output of a vertex or fragment shader.
template <class Byte>
struct Attribute {
    std::string name;  ///< "location 2", or a built-in's name in SPIR-V: "Position", "FragCoord"
    std::uint32_t components = 4;
    std::span<Byte> bytes{};  ///< `components` 32-bit values for each invocation
};

struct ExecuteOptions {
    std::vector<Binding> bindings{};
    std::array<std::uint32_t, 3> groups{1, 1, 1};
    std::span<const std::byte> push_constants{};
    std::vector<Specialization> specializations{};
    std::string entry_point = "main";
    std::uint32_t subgroup_size = 32;  ///< 4, 8, 16, 32 or 64
    /// For one workgroup. A step is one scalar operation of all its invocations.
    std::uint64_t step_limit = 100'000'000;
    unsigned threads = 1;  ///< for workgroups; 0 is all cores

    /// How many vertices or fragments. Four fragments make a quad: top left, top right, bottom left, bottom
    /// right.
    std::uint32_t invocations = 0;
    /// An input that is not given is undefined, and an output that is left unset keeps its bytes. A name that
    /// is neither a location nor a built-in is an error.
    std::vector<Attribute<const std::byte>> inputs{};
    std::vector<Attribute<std::byte>> outputs{};

    /// An access outside a buffer or an image is a fault. Otherwise access is robust: a load there gives
    /// zero, and a store is dropped.
    bool assume_in_bounds = false;
};

struct ExecuteResult {
    enum class Status : std::uint8_t {
        Done,
        Faulted,      ///< it ran, and did something undefined or broke an ASSUME
        Unsupported,  ///< the executor lacks a feature
        Failed,       ///< the module or an option is wrong
    };

    Status status = Status::Failed;
    /// Why it is not Done. A fault has its invocation, and its source line if the module does.
    std::vector<Diagnostic> diagnostics;
    std::vector<bool> discarded;  ///< by fragment
};

/// Validates and runs a compute, vertex or fragment shader. Thread-safe; bad input never throws.
ExecuteResult execute(std::span<const std::uint32_t> words, const ExecuteOptions& options);

}  // namespace whittle
