// From pipelines as they are written to the resources and pipelines that both back ends run.
#include "coverage/emulate.hpp"
#include "script/parser.hpp"
#include "spirv/coverage.hpp"
#include "spirv/reflect.hpp"
#include "support/error.hpp"
#include "workload/replays.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::script {
namespace {

using spirv::ExecutionModel;
using workload::Descriptor;

bool has_stage(const DeclaredPipeline& pipeline, ExecutionModel model) {
    return std::ranges::any_of(pipeline.stages, [&](const auto& one) { return one.second.model == model; });
}

/// An image with layers is seen as an array or as cubes, as the shader declares it.
void take_views_from(const spirv::Reflection& shader, const workload::Pipeline& pipeline,
                     workload::Layout& layout) {
    for (const spirv::reflection::Descriptor& declared : shader.descriptors) {
        for (const workload::Binding& binding : pipeline.bindings) {
            if (binding.set != declared.set || binding.binding != declared.binding ||
                declared.descriptor_type == spirv::reflection::DescriptorType::Sampler)
                continue;
            for (const std::uint32_t index : binding.resources) {
                workload::Resource& resource = layout.resources[index];
                if (!resource.is_image() || resource.dim == spirv::Dim::Dim3D) continue;
                resource.arrayed = declared.type.image.arrayed;
                if (declared.type.image.dim == spirv::Dim::Cube && resource.dim == spirv::Dim::Dim2D &&
                    resource.extent[2] % 6 == 0 && resource.extent[0] == resource.extent[1])
                    resource.dim = spirv::Dim::Cube;
            }
        }
    }
}

}  // namespace

std::uint32_t Parser::add_buffer(Buffer buffer) {
    script_.buffers.push_back(std::move(buffer));
    return static_cast<std::uint32_t>(script_.buffers.size() - 1);
}

const workload::Image& Parser::image_of(const View& view, const DeclaredPipeline& pipeline) {
    const std::uint32_t index = view.buffer.value_or(0);
    Buffer& buffer = script_.buffers[index];
    if (const auto found = unsized_.find(index); found != unsized_.end()) {
        found->second.extent = {pipeline.state.width << view.level, pipeline.state.height << view.level, 1};
        buffer.bytes.resize(shape(buffer, found->second, view.place));
        unsized_.erase(found);
    }
    if (!buffer.image)
        in_.fail(view.place,
                 buffer.name + " is not an image: declare it with IMAGE, or with BUFFER and FORMAT");
    if (view.level >= buffer.image->levels)
        in_.fail(view.place, fmt::format("{} has no level {}", buffer.name, view.level));
    return *buffer.image;
}

void Parser::finish(DeclaredPipeline& pipeline, Place place) {
    if (!pipeline.is_graphics) {
        if (pipeline.stages.empty()) in_.fail(place, "a compute pipeline needs a compute shader");
        return;
    }
    if (!has_stage(pipeline, ExecutionModel::Vertex) || !has_stage(pipeline, ExecutionModel::Fragment))
        in_.fail(place, "a graphics pipeline needs a vertex and a fragment shader");
    if (has_stage(pipeline, ExecutionModel::TessellationControl) !=
        has_stage(pipeline, ExecutionModel::TessellationEvaluation))
        in_.fail(place, "tessellation needs a control and an evaluation shader");
    workload::RasterState& state = pipeline.state;
    if (!pipeline.has_viewport)
        state.viewport = {0, 0, static_cast<float>(state.width), static_cast<float>(state.height)};

    // An attachment that was made for the pipeline that this one is derived from may not suit it.
    const auto is_made = [&](const View& view) {
        return script_.buffers[view.buffer.value_or(0)].name.starts_with('#');
    };
    std::erase_if(pipeline.colors, [&](const auto& color) { return is_made(color.second); });
    if (pipeline.depth && is_made(*pipeline.depth)) pipeline.depth.reset();
    const View* first = !pipeline.colors.empty() ? &pipeline.colors.begin()->second
                        : pipeline.depth         ? &*pipeline.depth
                                                 : nullptr;
    state.samples = first != nullptr ? image_of(*first, pipeline).samples : 1;
    const auto make = [&](Descriptor kind, const char* format) {
        const std::string name =
            fmt::format("#{} of {} by {} with {} samples", format, state.width, state.height, state.samples);
        const auto [found, is_new] = buffer_names_.emplace(name, script_.buffers.size());
        if (is_new)
            unsized_[add_buffer({name, type_of(*workload::find_format(format)), {}, {}})].samples =
                state.samples;
        return View{kind, found->second, place};
    };
    if (pipeline.colors.empty()) pipeline.colors[0] = make(Descriptor::ColorTarget, "B8G8R8A8_UNORM");
    if (!pipeline.depth && (state.depth.tests || state.tests_stencil))
        pipeline.depth = make(Descriptor::DepthTarget, "D32_SFLOAT_S8_UINT");

    std::vector<std::pair<std::uint32_t, std::uint32_t>> seen;
    const auto check = [&](const View& view, std::uint32_t samples) {
        const workload::Image& image = image_of(view, pipeline);
        const Buffer& buffer = script_.buffers[view.buffer.value_or(0)];
        const workload::Extent extent = image.extent_of(view.level);
        const bool is_depth = buffer.type.format->has_depth || buffer.type.format->has_stencil;
        if (is_depth != (view.kind == Descriptor::DepthTarget) || buffer.dim != spirv::Dim::Dim2D)
            in_.fail(view.place, buffer.name + " is not a 2D image with a format for this attachment");
        if (extent[0] < state.width || extent[1] < state.height) {
            in_.fail(view.place,
                     fmt::format("{} is {} by {}, which is less than the FRAMEBUFFER_SIZE of {} by {}",
                                 buffer.name, extent[0], extent[1], state.width, state.height));
        }
        if (image.samples != samples)
            in_.fail(view.place, fmt::format("{} has {} samples, and needs {} here", buffer.name,
                                             image.samples, samples));
        const std::pair key(view.buffer.value_or(0), view.level);
        if (std::ranges::find(seen, key) != seen.end())
            in_.fail(view.place, buffer.name + " is attached twice");
        seen.push_back(key);
        return buffer.type.format;
    };
    if (pipeline.resolves.size() > (state.samples > 1 ? pipeline.colors.size() : 0))
        in_.fail(pipeline.resolves.back().place,
                 "there is no multisampled color attachment to resolve into this");
    auto resolve = pipeline.resolves.begin();
    for (const auto& [location, view] : pipeline.colors) {
        const workload::Format* format = check(view, state.samples);
        if (resolve == pipeline.resolves.end()) continue;
        if (check(*resolve, 1) != format)
            in_.fail(resolve->place, "a resolve target has the format of its color attachment");
        ++resolve;
    }
    if (pipeline.depth) check(*pipeline.depth, state.samples);
}

std::uint32_t Parser::add_resource(const View& view, const DeclaredPipeline& pipeline, BoundPipeline& bound) {
    const auto index = static_cast<std::uint32_t>(script_.layout.resources.size());
    workload::Resource resource;
    resource.kind = view.kind;
    resource.sampler = view.sampler;
    if (resource.is_image()) {
        const workload::Image& image = image_of(view, pipeline);
        resource.extent = {image.extent[0], image.extent[1], image.extent[2] * image.layers};
        resource.levels = image.levels;
        resource.samples = image.samples;
        resource.base_level = view.level;
    }
    if (view.buffer) {
        const Buffer& buffer = script_.buffers[*view.buffer];
        const std::size_t size = buffer.bytes.size();
        if (size == 0) in_.fail(view.place, buffer.name + " has no size yet");
        if (view.offset + view.range.value_or(1) > size)
            in_.fail(view.place, fmt::format("the range from byte {} does not fit in the {} bytes of {}",
                                             view.offset, size, buffer.name));
        resource.dim = buffer.dim;
        resource.offset = static_cast<std::uint32_t>(view.offset);
        resource.range = view.range.value_or(size - view.offset);
        resource.format = view.format != nullptr ? view.format : buffer.type.format;
        const bool needs_format = view.kind > Descriptor::UniformBuffer;
        if (needs_format &&
            (resource.format == nullptr || (view.kind != Descriptor::VertexBuffer && view.format == nullptr &&
                                            resource.format->texel_size() != buffer.type.stride)))
            in_.fail(view.place, "the type of " + buffer.name + " has no format for this use");
        const auto [owner, is_new] = owners_.emplace(std::pair(*view.buffer, resource.is_image()), index);
        resource.size = is_new ? static_cast<std::uint32_t>(size) : 0;
        if (!is_new) resource.owner = owner->second;
    }
    script_.layout.resources.push_back(resource);
    script_.buffer_of.push_back(view.buffer);
    bound.resources.push_back(index);
    return index;
}

workload::Graphics Parser::graphics(const DeclaredPipeline& pipeline, const DrawKind& kind,
                                    BoundPipeline& bound) {
    if (has_stage(pipeline, ExecutionModel::TessellationControl) !=
        (kind.topology == workload::Topology::PatchList))
        in_.fail(bound.place, "tessellation shaders and PATCH_LIST go together");
    workload::Graphics result{pipeline.state};
    result.state.topology = kind.topology;
    if (kind.corner_bytes != 0) {
        const std::uint32_t corners = add_buffer(
            {"#corners", type_of(*workload::find_format("R32G32_SFLOAT")), Bytes(kind.corner_bytes), {}});
        result.inputs = {
            {0, add_resource({Descriptor::VertexBuffer, corners, bound.place}, pipeline, bound), 8}};
    } else {
        for (const auto& [location, data] : pipeline.vertex_data)
            result.inputs.push_back(
                {location, add_resource(data.view, pipeline, bound), data.stride, data.per_instance});
    }
    if (kind.is_indexed && pipeline.indices)
        result.indices = add_resource(*pipeline.indices, pipeline, bound);
    for (const auto& [location, view] : pipeline.colors)
        result.colors.push_back({location, add_resource(view, pipeline, bound)});
    for (std::size_t i = 0; i < pipeline.resolves.size(); ++i)
        result.colors[i].resolve = add_resource(pipeline.resolves[i], pipeline, bound);
    if (pipeline.depth) result.depth = add_resource(*pipeline.depth, pipeline, bound);
    return result;
}

std::uint32_t Parser::bind(std::uint32_t index, const DrawKind& kind, Place place) {
    const auto [found, is_new] = bound_.emplace(std::pair(index, kind), script_.pipelines.size());
    if (!is_new) return found->second;
    const DeclaredPipeline& pipeline = pipelines_[index];
    BoundPipeline& made = script_.pipelines.emplace_back();
    made.place = place;
    made.push = pipeline.push;
    if (made.push)
        made.pipeline.push_size =
            static_cast<std::uint32_t>(script_.buffers[*made.push].bytes.size() + 3) / 4 * 4;
    for (const auto& [where, views] : pipeline.bindings) {
        workload::Binding binding{where.first, where.second, {}};
        for (const View& view : views) binding.resources.push_back(add_resource(view, pipeline, made));
        made.pipeline.bindings.push_back(std::move(binding));
    }
    for (const auto& [shader, stage] : pipeline.stages) {
        made.shaders.push_back(shader);
        made.pipeline.stages.push_back(stage);
        take_views_from(spirv::reflect(script_.shaders[shader].words), made.pipeline, script_.layout);
        const spirv::Binary module(script_.shaders[shader].words);
        if (options_.coverage != driver::Coverage::Emulate || stage.model != ExecutionModel::Fragment ||
            !spirv::mentions_coverage(module))
            continue;
        try {
            made.emulated =
                coverage::emulate(module, workload::coverage_state(pipeline.state).splits_pixels());
        } catch (const Unsupported& reason) {
            throw Unsupported(script_.at(place, script_.shaders[shader].name + ": " + reason.what()));
        }
    }
    if (pipeline.is_graphics) made.pipeline.graphics = graphics(pipeline, kind, made);
    return found->second;
}

}  // namespace whittle::script
