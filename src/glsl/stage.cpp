#include "glsl/stage.hpp"

#include "support/text.hpp"

namespace whittle::glsl {
namespace {

struct Names {
    Stage stage;
    std::string_view extension;
    std::string_view name;
};

constexpr Names kNames[] = {
    {Stage::Vertex, "vert", "vertex"},
    {Stage::TessControl, "tesc", "tesscontrol"},
    {Stage::TessEvaluation, "tese", "tesseval"},
    {Stage::Geometry, "geom", "geometry"},
    {Stage::Fragment, "frag", "fragment"},
    {Stage::Compute, "comp", "compute"},
    {Stage::RayGeneration, "rgen", "raygen"},
    {Stage::Intersection, "rint", "intersect"},
    {Stage::AnyHit, "rahit", "anyhit"},
    {Stage::ClosestHit, "rchit", "closest"},
    {Stage::Miss, "rmiss", "miss"},
    {Stage::Callable, "rcall", "callable"},
    {Stage::Task, "task", "task"},
    {Stage::Mesh, "mesh", "mesh"},
};

}  // namespace

std::optional<Stage> stage_from_name(std::string_view name) {
    for (const Names& names : kNames) {
        if (name == names.extension || name == names.name) return names.stage;
    }
    return std::nullopt;
}

std::optional<Stage> stage_from_path(std::string_view path) {
    std::string lower = lower_case(path);
    if (lower.ends_with(".glsl") || lower.ends_with(".hlsl")) lower.erase(lower.rfind('.'));
    const std::size_t dot = lower.rfind('.');
    return dot != std::string::npos ? stage_from_name(std::string_view(lower).substr(dot + 1)) : std::nullopt;
}

}  // namespace whittle::glsl
