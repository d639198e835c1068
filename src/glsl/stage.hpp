#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace whittle::glsl {

enum class Stage : std::uint8_t {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Task,
    Mesh,
};

/// By glslc's names, long or short: "fragment", "frag".
std::optional<Stage> stage_from_name(std::string_view name);

/// By the extension, in any case: `a.frag`, `a.frag.glsl`.
std::optional<Stage> stage_from_path(std::string_view path);

}  // namespace whittle::glsl
