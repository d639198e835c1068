#include "check/scene.hpp"

#include "check/random.hpp"
#include "check/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

namespace reflection = spirv::reflection;
using reflection::TypeKind;
using spirv::ExecutionModel;
using workload::Channel;
using workload::Descriptor;
using workload::Topology;

constexpr std::uint32_t kVertices = 24;

/// What one location holds.
struct Port {
    TypeKind kind{};
    std::uint32_t channels = 0;  ///< a bit for each
};

void list_ports(const reflection::Type& type, std::uint32_t& location, std::uint32_t component,
                std::map<std::uint32_t, Port>& ports) {
    if (type.kind == TypeKind::Array || type.kind == TypeKind::Matrix) {
        for (std::uint32_t i = 0; i < type.count; ++i) list_ports(*type.element, location, component, ports);
        return;
    }
    const reflection::Type& scalar = type.element ? *type.element : type;
    if (scalar.bits == 0 || scalar.bits > 32)
        throw Unsupported("cannot make an attribute or a target of " + type.name);
    Port& port = ports[location++];
    port.kind = scalar.kind;
    port.channels |= ((1U << (type.element ? type.count : 1)) - 1) << component;
}

std::map<std::uint32_t, Port> list_ports(std::span<const reflection::Field> fields) {
    std::map<std::uint32_t, Port> ports;
    for (const reflection::Field& field : fields) {
        if (std::ranges::count(field.decorations, "Index 1") != 0)
            throw Unsupported("cannot compare a second source of blending");
        if (std::uint32_t location = field.location.value_or(0); field.location)
            list_ports(field.type, location, field.component.value_or(0), ports);
    }
    return ports;
}

const workload::Format& format_for(TypeKind kind) {
    using enum spirv::ImageFormat;
    return workload::format_info(kind == TypeKind::Float ? Rgba32f
                                 : kind == TypeKind::Int ? Rgba32i
                                                         : Rgba32ui);
}

bool asks_for_samples(const reflection::Field& input) {
    return input.builtin.starts_with("Sample") || std::ranges::count(input.decorations, "Sample") != 0 ||
           std::ranges::count(input.decorations, "Centroid") != 0 ||
           std::ranges::any_of(input.type.members, asks_for_samples);
}

Topology topology_for(const reflection::EntryPoint& second) {
    if (second.model == ExecutionModel::TessellationControl) return Topology::PatchList;
    for (const auto& [mode, topology] : {std::pair("InputPoints", Topology::PointList),
                                         {"InputLines", Topology::LineList},
                                         {"InputLinesAdjacency", Topology::LineListWithAdjacency},
                                         {"InputTrianglesAdjacency", Topology::TriangleListWithAdjacency}}) {
        if (std::ranges::count(second.modes, mode) != 0) return topology;
    }
    return Topology::TriangleList;
}

double unit(Random& random) { return random.bits() * 0x1p-32; }

/// Makes each matrix nearly the identity, and each other float a number from 0 to 1.
void tame(const reflection::Type& type, std::uint64_t offset, Bytes& bytes, Random& random) {
    const auto put = [&](std::uint64_t at, std::uint32_t bits, double value) {
        const Scalar scalar{static_cast<std::uint32_t>(at), static_cast<std::uint8_t>(bits / 8),
                            Channel::Float, LoopRole::None};
        if (at + scalar.size <= bytes.size()) store_bits(bytes, scalar, float_bits(value, scalar.size));
    };
    for (const reflection::Field& member : type.members)
        tame(member.type, offset + member.offset.value_or(0), bytes, random);
    if (type.kind == TypeKind::Float) put(offset, type.bits, unit(random));
    if (type.kind == TypeKind::Matrix) {
        const std::uint32_t bits = type.element->element->bits;
        for (std::uint64_t column = 0; column < type.count; ++column) {
            for (std::uint64_t row = 0; row < type.element->count; ++row)
                put(offset + (type.row_major ? row * type.stride + column * bits / 8
                                             : column * type.stride + row * bits / 8),
                    bits, (row == column ? 1 : 0) + (unit(random) - 0.5) / 8);
        }
    } else if (type.kind == TypeKind::Array || type.kind == TypeKind::Vector) {
        for (std::uint64_t i = 0; i < type.count; ++i)
            tame(*type.element, offset + i * (type.stride != 0 ? type.stride : type.element->size), bytes,
                 random);
    }
}

}  // namespace

Scene::Scene(const Pipelines& pipelines, const JobOptions& options, std::uint32_t side)
    : state_(pipelines.state),
      plan_(make_plan(pipelines.a, options)),
      graphics_{workload::RasterState::of_size(side, side)} {
    std::vector<reflection::EntryPoint> entries;
    for (const Shader& stage : pipelines.a) entries.push_back(spirv::reflect(stage.words).entry_points.at(0));
    if (entries.front().model != ExecutionModel::Vertex || entries.back().model != ExecutionModel::Fragment)
        throw Unsupported("a pipeline can be drawn only if it has a vertex and a fragment shader");
    workload::RasterState& state = graphics_.state;
    state.topology = topology_for(entries[1]);
    for (const std::string& mode : entries[1].modes) {
        if (state.topology == Topology::PatchList && mode == "OutputVertices 4") state.patch_points = 4;
    }
    state.samples = std::ranges::any_of(entries.back().inputs, asks_for_samples) ? 4 : 1;
    state.depth = {.tests = true, .writes = true, .clamps = true};
    add_targets(entries.back());
    add_attributes(entries.front());
}

std::uint32_t Scene::add(Descriptor kind, const workload::Format& format, const std::string& name,
                         std::uint32_t samples) {
    workload::Resource resource;
    resource.kind = kind;
    resource.format = &format;
    resource.dim = spirv::Dim::Dim2D;
    resource.samples = samples;
    resource.extent = resource.is_image() ? Extent{graphics_.state.width, graphics_.state.height, 1}
                                          : Extent{kVertices, 1, 1};
    Contents contents{{}, name, std::nullopt, 0, 0, {}, {}};
    contents.image = {format.channel, format.channels, format.channel_size, resource.extent, 1, 1, samples};
    contents.end = resource.size = resource.range = static_cast<std::uint32_t>(contents.image.offset_of(1));
    for (std::uint32_t offset = 0; offset < resource.size; offset += 4)
        contents.scalars.push_back({offset, 4, format.channel, LoopRole::None});
    plan_.layout.resources.push_back(resource);
    plan_.contents.push_back(std::move(contents));
    return static_cast<std::uint32_t>(plan_.contents.size() - 1);
}

void Scene::add_targets(const reflection::EntryPoint& entry) {
    const std::uint32_t samples = graphics_.state.samples;
    for (const auto& [location, port] : list_ports(entry.outputs)) {
        const std::string name = fmt::format("colour {}", location);
        workload::ColorOutput& color = graphics_.colors.emplace_back(workload::ColorOutput{
            location, add(Descriptor::ColorTarget, format_for(port.kind), name, samples)});
        if (samples > 1) color.resolve = add(Descriptor::ColorTarget, format_for(port.kind), name);
        std::uint32_t channels = port.channels;
        if (const auto& masks = state_.color_masks)
            channels &= location < masks->size() ? (*masks)[location] : 0;
        channels_[color.resource] = channels_[color.resolve.value_or(color.resource)] = channels;
    }
    graphics_.depth = add(Descriptor::DepthTarget, *workload::find_format("D32_SFLOAT"), "depth", samples);
}

void Scene::add_attributes(const reflection::EntryPoint& entry) {
    for (const auto& [location, port] : list_ports(entry.inputs))
        graphics_.inputs.push_back(
            {location,
             add(Descriptor::VertexBuffer, format_for(port.kind), fmt::format("attribute {}", location)),
             16});
}

Data Scene::inputs(std::uint64_t seed, std::uint32_t run) const {
    Data data = make_inputs(plan_, seed, run);
    // A shader may have a table for just one triangle.
    data.range = {0, run % 3 == 2 && graphics_.state.topology == Topology::TriangleList ? 3 : kVertices};
    Random random(Random(seed).bits64() + run);
    const auto make_tame = [&](const Contents& contents, Bytes& bytes) {
        if (run % 2 == 0 && contents.block && contents.given.empty())
            tame(*contents.block, contents.begin, bytes, random);
    };
    make_tame(plan_.push, data.push);
    for (std::size_t i = 0; i < plan_.contents.size(); ++i) {
        make_tame(plan_.contents[i], data.resources[i]);
        const Descriptor kind = plan_.layout.resources[i].kind;
        if (kind == Descriptor::ColorTarget || kind == Descriptor::DepthTarget)
            std::ranges::fill(data.resources[i], 0);
    }
    for (const workload::VertexInput& input : graphics_.inputs) {
        const bool is_absent = std::ranges::count(state_.absent_attributes, input.location) != 0;
        for (const Scalar& scalar : plan_.contents[input.resource].scalars) {
            const bool is_last = scalar.offset % 16 == 12;
            // Any attribute may be the position, whose w is best near 1.
            const double real = is_absent      ? (is_last ? 1 : 0)
                                : is_last      ? 0.75 + unit(random) / 2
                                : run % 4 == 3 ? unit(random)
                                               : 2 * unit(random) - 1;
            const std::uint64_t integer = is_absent ? (is_last ? 1 : 0) : random.below(run % 2 == 0 ? 2 : 8);
            store_bits(data.resources[input.resource], scalar,
                       scalar.kind == Channel::Float ? float_bits(real, 4) : integer);
        }
    }
    return data;
}

void Scene::mask(const Data& before, std::vector<Bytes>& after) const {
    for (std::size_t i = 0; i < after.size(); ++i) {
        if (after[i].empty()) after[i] = before.resources[i];
    }
    for (const auto& [resource, channels] : channels_) {
        for (std::size_t at = 0; at < after[resource].size(); ++at) {
            if ((channels >> at / 4 % 4 & 1) == 0) after[resource][at] = before.resources[resource][at];
        }
    }
}

workload::Pipeline Scene::describe(std::span<const spirv::Words> modules) const {
    workload::Pipeline pipeline{{}, plan_.layout.bindings, plan_.layout.push_size, graphics_};
    for (const spirv::Words& words : modules) {
        const reflection::EntryPoint entry = spirv::reflect(words).entry_points.at(0);
        pipeline.stages.push_back({entry.model, words, entry.name});
    }
    return pipeline;
}

}  // namespace whittle::check
