// What real shaders do beside arithmetic, as the statements of a mixed shader. Each is defined for all values
// of its operands, and leaves its result in `r`. It has the holes of patterns.hpp and the choices of
// idioms.hpp.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace whittle::random {

enum Stage : std::uint8_t { kCompute = 1, kVertex = 2, kFragment = 4, kAnyStage = 7 };

enum class Needs : std::uint8_t {
    Nothing,
    Writing,      ///< a function that is not pure
    Convergence,  ///< all the invocations of the workgroup or quad
    Subgroup,     ///< convergence in a compute shader, or else the executor
    Executor,
    ExecutorAndConvergence,
    Addresses,  ///< writing, and the executor, since `check` gives a device no addresses
    Pointers,   ///< writing, and a glslang that can spell their types
};

struct Feature {
    /// Of `r`: the name of a type, or any "integer", "number", "real", or that of the shared "tile".
    std::string_view type;
    Stage stages;
    Needs needs;
    std::string_view text;
};

struct Theme {
    std::string_view name;
    std::span<const Feature> features;
};
extern const std::span<const Theme> kThemes;

/// It is declared if the shader, or a later resource that is declared, mentions its name.
struct Resource {
    std::string_view name;
    std::string_view declaration;
};
extern const std::span<const Resource> kResources;

}  // namespace whittle::random
