// A script's pipelines on the CPU executor.
#include "exec/buffer_races.hpp"
#include "raster/draw.hpp"
#include "script/launcher.hpp"
#include "spirv/edit.hpp"
#include "spirv/reflect.hpp"
#include "workload/replays.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::script {
namespace {

using workload::Descriptor;

exec::Program decode(const workload::Stage& stage, exec::Probe probe) {
    if (stage.constants.empty()) return {stage.words, stage.entry, probe};
    std::vector<Specialization> values;
    for (const spirv::reflection::SpecConstant& declared : spirv::reflect(stage.words).spec_constants) {
        const auto given = std::ranges::find(stage.constants, declared.id, &workload::Constant::id);
        if (given == stage.constants.end()) continue;
        const bool is_bool = declared.type.kind == spirv::reflection::TypeKind::Bool;
        values.push_back(
            {declared.id, is_bool ? fmt::format("{}", given->bits != 0) : fmt::format("{:#x}", given->bits)});
    }
    std::vector<Diagnostic> warnings;
    return {spirv::specialize(spirv::Binary(stage.words), values, warnings), stage.entry, probe};
}

class CpuLauncher : public Launcher {
public:
    CpuLauncher(const Script& script, const RunOptions& options)
        : script_(script), options_(options), decoded_(script.pipelines.size()) {}

    void launch(const Launch& launch, Result& result) override {
        if (!script_.finds_races && !options_.finds_races) return launch_once(launch, result);
        races_.emplace(exec::Sharing::Atomic);
        const Result before = result;
        launch_once(launch, result);
        // The bytes must stay where they are.
        for (std::size_t i = 0; i < before.buffers.size(); ++i) {
            std::ranges::copy(before.buffers[i], result.buffers[i].begin());
            std::ranges::copy(before.undefined[i], result.undefined[i].begin());
        }
        races_->end_listing();
        launch_once(launch, result);
    }

private:
    void launch_once(const Launch& launch, Result& result) {
        const BoundPipeline& bound = script_.pipelines[launch.pipeline];
        Decoded& decoded = decoded_[launch.pipeline];
        if (decoded.draws.empty()) decoded = decode_pipeline(bound);
        Bytes push = bound.push ? result.buffers[*bound.push] : Bytes{};
        push.resize(bound.pipeline.push_size);
        exec::Resources resources{{}, push};
        for (const workload::Binding& binding : bound.pipeline.bindings) {
            for (const std::uint32_t index : binding.resources)
                resources.bindings[{binding.set, binding.binding}].push_back(describe(index, result));
        }
        if (bound.pipeline.graphics) return draw(launch, decoded, resources, result);
        note(bound, 0,
             decoded.draws[0][0].dispatch(resources, launch.groups, options_for(bound.pipeline.stages[0])),
             result);
    }

    struct Decoded {
        std::vector<std::vector<exec::Program>> draws;  ///< then by stage
        workload::Graphics graphics;
        bool restores_depth = false;
    };

    Decoded decode_pipeline(const BoundPipeline& bound) const {
        const workload::Replays replays = workload::replays_of(complete(script_, bound, options_));
        Decoded decoded{{}, replays.graphics.value_or(workload::Graphics{}), replays.restores_depth};
        for (const std::vector<workload::Stage>& stages : replays.draws) {
            std::vector<exec::Program>& programs = decoded.draws.emplace_back();
            for (const workload::Stage& stage : stages) programs.push_back(decode(stage, options_.probe));
        }
        return decoded;
    }

    void draw(const Launch& launch, const Decoded& decoded, const exec::Resources& resources,
              Result& result) {
        Bytes none;
        const std::optional<std::uint32_t> target =
            decoded.restores_depth ? decoded.graphics.depth : std::nullopt;
        Bytes& depth = target ? result.buffers[script_.buffer_of[*target].value_or(0)] : none;
        const Bytes first = depth;
        for (const std::vector<exec::Program>& programs : decoded.draws) {
            std::ranges::copy(first, depth.begin());
            draw_once(launch, decoded.graphics, programs, resources, result);
            if (result.ended_by) return;
        }
    }

    void draw_once(const Launch& launch, const workload::Graphics& graphics,
                   std::span<const exec::Program> programs, const exec::Resources& resources,
                   Result& result) {
        const BoundPipeline& bound = script_.pipelines[launch.pipeline];
        raster::Draw draw{graphics.state, launch.range};
        Bytes corners = launch.corners;
        for (const workload::VertexInput& input : graphics.inputs) {
            draw.attributes.push_back(
                {input.location, describe(input.resource, result), input.stride, input.per_instance});
            if (!corners.empty()) draw.attributes.back().data.memory.bytes = corners;
        }
        if (graphics.indices) {
            const exec::Descriptor indices = describe(*graphics.indices, result);
            draw.indices = indices.memory.bytes;
            draw.index_size = indices.image.texel_size();
        }
        for (const workload::ColorOutput& color : graphics.colors) {
            draw.colors.push_back({color.location, describe(color.resource, result)});
            if (color.resolve) draw.colors.back().resolve = describe(*color.resolve, result);
        }
        if (graphics.depth) {
            const workload::Resource& resource = script_.layout.resources[*graphics.depth];
            exec::Descriptor target = describe(*graphics.depth, result);
            if (resource.format->has_depth) {
                draw.depth = target;
                target.image.channel_size = 1;
                target.memory = {std::span(result.buffers[script_.buffer_of[*graphics.depth].value_or(0)])
                                     .subspan(resource.image().offset_of(resource.levels)),
                                 {}};
            }
            if (resource.format->has_stencil) draw.stencil = target;
        }
        const auto stage = [&](spirv::ExecutionModel model) {
            const auto found = std::ranges::find(bound.pipeline.stages, model, &workload::Stage::model);
            const auto index = static_cast<std::size_t>(found - bound.pipeline.stages.begin());
            return raster::Stage{programs[index], options_for(*found),
                                 [&, index](const exec::Outcome& outcome) {
                                     note(bound, index, outcome, result);
                                     return !result.ended_by;
                                 }};
        };
        raster::draw(draw, stage(spirv::ExecutionModel::Vertex), stage(spirv::ExecutionModel::Fragment),
                     resources);
    }

    exec::RunOptions options_for(const workload::Stage& stage) {
        exec::RunOptions options = options_.exec;
        options.races = races_ ? &*races_ : nullptr;
        options.assumes_in_bounds |= script_.assumes_in_bounds;
        options.repeats_descriptors = script_.repeats_descriptors;
        options.doubts_straddling = true;
        const std::uint32_t size = stage.subgroup_size;
        if (size == 0) return options;
        options.subgroup_size = std::clamp(size == workload::kSmallestSubgroup ? 0 : size, 4U, 64U);
        if (size < workload::kSmallestSubgroup && size != options.subgroup_size)
            throw Unsupported("the executor has subgroups of 4 to 64");
        return options;
    }

    exec::Descriptor describe(std::uint32_t index, Result& result) const {
        const workload::Resource& resource = script_.layout.resources[index];
        exec::Descriptor descriptor{{}, {}, resource.sampler};
        const std::optional<std::uint32_t> buffer = script_.buffer_of[index];
        if (!buffer) return descriptor;
        std::size_t first = resource.offset;
        std::size_t size = resource.range;
        if (resource.kind > Descriptor::UniformBuffer) descriptor.image = resource.image();
        if (resource.is_image()) {
            workload::Image& image = descriptor.image;
            first = image.offset_of(resource.base_level);
            image.extent = image.extent_of(resource.base_level);
            image.levels = resource.is_writable() ? 1 : image.levels - resource.base_level;
            size = image.offset_of(image.levels);
        }
        descriptor.memory.bytes = std::span(result.buffers[*buffer]).subspan(first, size);
        if (options_.tracks_undefined)
            descriptor.memory.undefined = std::span(result.undefined[*buffer]).subspan(first, size);
        return descriptor;
    }

    void note(const BoundPipeline& bound, std::size_t stage, const exec::Outcome& outcome,
              Result& result) const {
        if (races_ && races_->is_listing()) return;
        const std::string& name = script_.shaders[bound.shaders[stage]].name;
        if (options_.observer) options_.observer(name, outcome);
        for (exec::Fault fault : outcome.faults) {
            fault.diagnostic.message.insert(0, "in " + name + ", ");
            // An undefined value, raced on or not, matters only where it is expected.
            const bool is_local =
                fault.kind == exec::FaultKind::UndefinedResult || fault.kind == exec::FaultKind::BufferRace;
            if (options_.is_strict ? is_local : fault.kind < exec::FaultKind::UndefinedChoice) {
                fault.diagnostic.severity = Severity::Warning;
                if (std::ranges::count(result.warnings, fault.kind, &exec::Fault::kind) == 0)
                    result.warnings.push_back(fault);
            } else if (!result.ended_by) {
                fault.diagnostic.severity = Severity::Error;
                result.ended_by = fault.kind;
                result.failures.push_back(fault.diagnostic);
            }
        }
    }

    const Script& script_;
    const RunOptions& options_;
    std::vector<Decoded> decoded_;  ///< by bound pipeline
    std::optional<exec::BufferRaces> races_;
};

}  // namespace

std::unique_ptr<Launcher> make_cpu_launcher(const Script& script, const RunOptions& options) {
    return std::make_unique<CpuLauncher>(script, options);
}

}  // namespace whittle::script
