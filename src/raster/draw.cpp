#include "raster/fragments.hpp"
#include "support/error.hpp"

namespace whittle::raster {
namespace {

using workload::Topology;

constexpr std::uint32_t kMostVertices = 1U << 23;

/// How a topology walks over its vertices.
struct Walk {
    std::uint32_t corners;
    std::uint32_t span;  ///< the vertices of one primitive, with the adjacent ones
    std::uint32_t step;
    std::uint32_t first = 0;
    std::uint32_t gap = 1;
};

/// By Topology.
constexpr Walk kWalks[] = {{1, 1, 1}, {2, 2, 2},    {2, 2, 1},    {3, 3, 3},       {3, 3, 1},
                           {3, 3, 1}, {2, 4, 4, 1}, {2, 4, 1, 1}, {3, 6, 6, 0, 2}, {3, 6, 2, 0, 2}};

Primitive assemble(Topology topology, const Vertices& vertices, std::uint32_t id) {
    const Walk& walk = kWalks[static_cast<std::size_t>(topology)];
    std::array<std::uint32_t, 3> at{};
    for (std::uint32_t i = 0; i < 3; ++i)
        at[i] = id * walk.step + walk.first + std::min(i, walk.corners - 1) * walk.gap;
    if (topology == Topology::TriangleFan) at = {id + 1, id + 2, 0};
    const bool is_strip =
        topology == Topology::TriangleStrip || topology == Topology::TriangleStripWithAdjacency;
    if (is_strip && id % 2 == 1) std::swap(at[1], at[2]);
    return {{vertices[at[0]], vertices[at[1]], vertices[at[2]]}, walk.corners, id};
}

}  // namespace

void draw(const Draw& draw, const Stage& vertex, const Stage& fragment, const exec::Resources& resources) {
    const workload::DrawRange& range = draw.range;
    if (draw.state.topology == Topology::PatchList) throw Unsupported("the rasterizer has no tessellation");
    if (range.count > kMostVertices)
        throw Unsupported("the rasterizer draws at most 8,388,608 vertices at once");
    if (draw.index_size != 0 &&
        std::size_t{range.first} + range.count > draw.indices.size() / draw.index_size)
        throw Error("the draw goes past the end of its indices");
    const Walk& walk = kWalks[static_cast<std::size_t>(draw.state.topology)];
    const Setup setup(draw, vertex.program);
    Fragments fragments(draw, vertex.program, fragment, resources);
    Vertices vertices;
    for (std::uint32_t instance = 0; instance < range.instances && range.count >= walk.span; ++instance) {
        if (!vertices.shade(draw, range.first_instance + instance, vertex, resources)) return;
        for (std::uint32_t id = 0; id * walk.step + walk.span <= range.count; ++id) {
            for (Shape& shape : setup.shapes(assemble(draw.state.topology, vertices, id))) {
                if (!fragments.add(std::move(shape))) return;
            }
        }
        if (!fragments.flush()) return;
    }
    for (const ColorTarget& color : draw.colors) {
        if (color.resolve) resolve(draw.state, color.image, *color.resolve);
    }
}

}  // namespace whittle::raster
