// Does a pipeline give its shaders all that they use? A driver may crash if not.
#include "script/launcher.hpp"
#include "spirv/declarations.hpp"
#include "spirv/host_program.hpp"
#include "spirv/reflect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace whittle::script {
namespace {

namespace reflection = spirv::reflection;
using spirv::Op;
using workload::Descriptor;

/// What an entry point and the functions that it calls refer to.
struct Uses {
    std::set<std::pair<std::uint32_t, std::uint32_t>> bindings;
    std::set<std::uint32_t> input_locations;
    bool push_constants = false;
};

Uses find_uses(const workload::Stage& stage) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> refers_to;  // by function
    const spirv::Binary binary(stage.words);
    const spirv::Declarations declared(binary);
    std::vector<std::uint32_t> reached;
    std::uint32_t function = 0;
    for (const spirv::Instruction inst : binary) {
        const auto refer = [&](std::size_t first, std::size_t end) {
            for (std::size_t i = first; i < end; ++i) refers_to[function].push_back(inst.word(i));
        };
        switch (inst.op) {
        case Op::EntryPoint:
            if (inst.word(1) == static_cast<std::uint32_t>(stage.model) && inst.string(3) == stage.entry)
                reached.push_back(inst.word(2));
            break;
        case Op::Function: function = inst.word(2); break;
        case Op::Store:
        case Op::CopyMemory: refer(1, 3); break;
        case Op::Load:
        case Op::AccessChain:
        case Op::InBoundsAccessChain:
        case Op::PtrAccessChain:
        case Op::ArrayLength:
        case Op::ImageTexelPointer:
        case Op::CopyObject: refer(3, 4); break;
        case Op::Select:
        case Op::Phi:
        case Op::FunctionCall: refer(3, inst.words.size()); break;
        default: break;
        }
    }
    Uses uses;
    std::set<std::uint32_t> seen;
    while (!reached.empty()) {
        const std::uint32_t id = reached.back();
        reached.pop_back();
        if (!seen.insert(id).second) continue;
        reached.insert(reached.end(), refers_to[id].begin(), refers_to[id].end());
    }
    for (const spirv::Instruction& variable : declared.variables) {
        const spirv::Id id = variable.word(2);
        if (!seen.contains(id)) continue;
        uses.push_constants |= declared.storage(id) == spirv::StorageClass::PushConstant;
        if (const auto place = declared.place(id)) uses.bindings.emplace(place->set, place->binding);
        const auto location = declared.literal({id}, spirv::Decoration::Location);
        if (location && declared.storage(id) == spirv::StorageClass::Input)
            uses.input_locations.insert(*location);
    }
    return uses;
}

bool serves(Descriptor given, reflection::DescriptorType wanted) {
    using enum reflection::DescriptorType;
    return workload::descriptor_kind(wanted) == given ||
           (given == Descriptor::CombinedImageSampler && (wanted == SampledImage || wanted == Sampler));
}

/// What is wrong, or nothing.
std::string check_descriptor(const reflection::Descriptor& wanted, const workload::Pipeline& pipeline,
                             const workload::Layout& layout) {
    const auto binding = std::ranges::find_if(pipeline.bindings, [&](const workload::Binding& one) {
        return one.set == wanted.set && one.binding == wanted.binding;
    });
    if (binding == pipeline.bindings.end()) return "nothing is bound there";
    if (!wanted.count_spec_id && binding->resources.size() < wanted.count)
        return fmt::format("it needs {} of them", wanted.count);
    for (const std::uint32_t index : binding->resources) {
        const workload::Resource& given = layout.resources[index];
        if (!serves(given.kind, wanted.descriptor_type)) return "another kind of descriptor is bound there";
        if (!given.is_image() || wanted.descriptor_type == reflection::DescriptorType::Sampler) continue;
        const reflection::ImageInfo& image = wanted.type.image;
        if (image.dim != given.dim || image.arrayed != given.arrayed)
            return "an image of another shape is bound there";
        if (image.multisampled != (given.samples > 1))
            return "only one of it and the image bound there is multisampled";
    }
    return {};
}

std::uint32_t count_locations(const reflection::Type& type) {
    if (type.kind == reflection::TypeKind::Matrix || type.kind == reflection::TypeKind::Array)
        return type.count * count_locations(*type.element);
    return 1;
}

std::string check_stage(const workload::Stage& stage, const workload::Pipeline& pipeline,
                        const workload::Layout& layout) {
    const spirv::Reflection shader = spirv::reflect(stage.words);
    const auto entry = std::ranges::find_if(shader.entry_points, [&](const reflection::EntryPoint& one) {
        return one.name == stage.entry && one.model == stage.model;
    });
    if (entry == shader.entry_points.end())
        return fmt::format("has no {} entry point called {}", reflection::stage_name(stage.model),
                           stage.entry);
    Uses uses = find_uses(stage);
    const spirv::HostDuties duties = spirv::read_host_duties(spirv::Binary(stage.words));
    for (const spirv::HostStep& step : duties.program.steps) {
        if (step.op != Op::Load) continue;
        uses.push_constants |= step.place() == spirv::kPushPlace;
        uses.bindings.emplace(step.place().set, step.place().binding);
    }
    if (duties.block) uses.bindings.erase({duties.block->set, duties.block->binding});
    // Several variables may share a binding, and then it is enough that one of them suits it.
    for (const auto& [set, binding] : uses.bindings) {
        std::string complaint;
        for (const reflection::Descriptor& wanted : shader.descriptors) {
            if (wanted.set != set || wanted.binding != binding) continue;
            complaint = check_descriptor(wanted, pipeline, layout);
            // A script that was written for the source binds it as that declared it.
            reflection::Descriptor as_written = wanted;
            as_written.descriptor_type = reflection::DescriptorType::StorageBuffer;
            if (std::ranges::count(duties.made_uniform, spirv::DescriptorPlace{set, binding}) != 0 &&
                check_descriptor(as_written, pipeline, layout).empty())
                complaint.clear();
            if (complaint.empty()) break;
            complaint = fmt::format("uses a {} at set {}, binding {}, and {}",
                                    descriptor_type_name(wanted.descriptor_type), set, binding, complaint);
        }
        if (!complaint.empty()) return complaint;
    }
    if (uses.push_constants && pipeline.push_size == 0)
        return "uses push constants, and no buffer is bound AS push_constant";
    for (const workload::Constant& constant : stage.constants) {
        const auto declared =
            std::ranges::find(shader.spec_constants, constant.id, &reflection::SpecConstant::id);
        if (declared != shader.spec_constants.end() && declared->type.kind != reflection::TypeKind::Bool &&
            declared->type.bits != 32)
            return fmt::format("has a {} as constant {}, and SPECIALIZE gives 32 bits", declared->type.name,
                               constant.id);
    }
    if (stage.model != spirv::ExecutionModel::Vertex || !pipeline.graphics) return {};
    for (const reflection::Field& input : entry->inputs) {
        if (!input.location || !uses.input_locations.contains(*input.location)) continue;
        for (std::uint32_t i = 0; i < count_locations(input.type); ++i) {
            if (std::ranges::count(pipeline.graphics->inputs, *input.location + i,
                                   &workload::VertexInput::location) == 0)
                return fmt::format("reads location {}, for which this draw has no vertex data",
                                   *input.location + i);
        }
    }
    return {};
}

}  // namespace

workload::Pipeline complete(const Script& script, const BoundPipeline& bound, const RunOptions& options) {
    workload::Pipeline pipeline = bound.pipeline;
    for (std::size_t i = 0; i < pipeline.stages.size(); ++i) {
        const Shader& shader = script.shaders[bound.shaders[i]];
        const auto replacement = options.replacements.find(shader.name);
        const bool is_emulated =
            pipeline.stages[i].model == spirv::ExecutionModel::Fragment && !bound.emulated.empty();
        pipeline.stages[i].words = replacement != options.replacements.end() ? replacement->second
                                   : is_emulated                             ? bound.emulated
                                                                             : shader.words;
        const std::string complaint = check_stage(pipeline.stages[i], pipeline, script.layout);
        if (!complaint.empty()) throw Error(script.at(bound.place, shader.name + ' ' + complaint));
    }
    return pipeline;
}

}  // namespace whittle::script
