#include "spirv/reflect.hpp"

#include "spirv/declarations.hpp"
#include "spirv/opengl_records.hpp"
#include "spirv/reflect_types.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <tuple>

namespace whittle::spirv {
namespace reflection {
namespace {

using SortKey = std::tuple<std::uint32_t, std::uint32_t, std::string>;
constexpr std::uint32_t kLast = 0xFFFFFFFF;

SortKey sort_key(const Field& field) {
    return {field.location.value_or(kLast), field.component.value_or(0), signature(field)};
}
SortKey sort_key(const Descriptor& descriptor) {
    return {descriptor.set, descriptor.binding.value_or(kLast),
            signature(descriptor) + descriptor_type_name(descriptor.descriptor_type) +
                std::to_string(descriptor.count)};
}
SortKey sort_key(const Variable& variable) {
    return {static_cast<std::uint32_t>(variable.storage_class), variable.location.value_or(kLast),
            signature(variable)};
}
SortKey sort_key(const SpecConstant& constant) {
    return {constant.id, 0, constant.name + ' ' + constant.type.name + std::to_string(constant.default_bits)};
}
SortKey sort_key(const EntryPoint& entry) { return {0, 0, entry.name + '\0' + stage_name(entry.model)}; }

StorageClass storage_class(const Instruction& variable) {
    return static_cast<StorageClass>(variable.word(3));
}

bool is_array(const Type& type) {
    return type.kind == TypeKind::Array || type.kind == TypeKind::RuntimeArray;
}

DescriptorType opaque_descriptor_type(const Type& type) {
    if (type.kind == TypeKind::Sampler) return DescriptorType::Sampler;
    if (type.kind == TypeKind::AccelerationStructure) return DescriptorType::AccelerationStructure;
    if (type.kind != TypeKind::Image && type.kind != TypeKind::SampledImage) return DescriptorType::Other;
    const ImageInfo& image = type.image;
    if (image.dim == Dim::SubpassData) return DescriptorType::InputAttachment;
    if (image.dim == Dim::Buffer) {
        return image.storage ? DescriptorType::StorageTexelBuffer : DescriptorType::UniformTexelBuffer;
    }
    if (type.kind == TypeKind::SampledImage) return DescriptorType::CombinedImageSampler;
    return image.storage ? DescriptorType::StorageImage : DescriptorType::SampledImage;
}

/// Whether the variable has the decoration, or all members of its block do.
bool wholly(const Field& field, std::string_view decoration) {
    const auto has = [&](const Field& part) {
        return std::binary_search(part.decorations.begin(), part.decorations.end(), decoration);
    };
    const std::vector<Field>& members = field.type.members;
    return has(field) || (!members.empty() && std::all_of(members.begin(), members.end(), has));
}

bool has_workgroups(ExecutionModel model) {
    return model == ExecutionModel::GLCompute || model == ExecutionModel::Kernel ||
           model == ExecutionModel::TaskNV || model == ExecutionModel::MeshNV ||
           model == ExecutionModel::TaskEXT || model == ExecutionModel::MeshEXT;
}

class Reflector {
public:
    explicit Reflector(const Binary& binary) : module_(binary), types_(module_) {}

    Reflection run() {
        std::vector<Instruction> descriptors;
        std::vector<Instruction> push_constants;
        std::vector<Instruction> others;
        for (const Instruction& variable : module_.variables) {
            switch (storage_class(variable)) {
            case StorageClass::Input:
            case StorageClass::Output:
            case StorageClass::Private:
            case StorageClass::Workgroup: break;
            case StorageClass::PushConstant: push_constants.push_back(variable); break;
            default: (is_descriptor(variable) ? descriptors : others).push_back(variable);
            }
        }
        return {sorted(module_.entry_points, &Reflector::entry_point),
                sorted(descriptors, &Reflector::descriptor),
                sorted(push_constants, &Reflector::field),
                sorted(module_.spec_constants, &Reflector::spec_constant),
                sorted(others, &Reflector::other_variable),
                types_.pointees(),
                {}};
    }

private:
    /// Describes each instruction twice: to find its place, and then in that order, which numbers the
    /// pointees.
    template <typename Item>
    std::vector<Item> sorted(const std::vector<Instruction>& instructions,
                             Item (Reflector::*describe)(const Instruction&)) {
        std::vector<std::pair<SortKey, std::size_t>> order;
        order.reserve(instructions.size());
        ++sorting_;
        types_.number_pointees(false);
        for (const Instruction& inst : instructions)
            order.emplace_back(sort_key((this->*describe)(inst)), order.size());
        types_.number_pointees(--sorting_ == 0);
        std::sort(order.begin(), order.end());
        std::vector<Item> items;
        items.reserve(order.size());
        for (const auto& [key, index] : order) items.push_back((this->*describe)(instructions[index]));
        return items;
    }

    /// The id of what the variable holds; 0 for an untyped variable that does not say.
    std::uint32_t data_type(const Instruction& variable) const {
        if (variable.op != Op::Variable) return variable.words.size() > 4 ? variable.word(4) : 0;
        const Instruction& pointer = module_.definition(variable.word(1), variable);
        if (pointer.op != Op::TypePointer) variable.fail("has a type that is not a pointer");
        return pointer.word(3);
    }

    Field field(const Instruction& variable) {
        const std::uint32_t type = data_type(variable);
        return types_.field({variable.word(2)}, type != 0 ? type : variable.word(1), variable);
    }

    Variable other_variable(const Instruction& variable) {
        return {field(variable), storage_class(variable)};
    }

    bool is_descriptor(const Instruction& variable) {
        const StorageClass storage = storage_class(variable);
        if (storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer) return true;
        if (storage != StorageClass::UniformConstant) return false;
        types_.number_pointees(false);
        const Descriptor described = descriptor(variable);
        return described.descriptor_type != DescriptorType::Other ||
               (described.binding && described.type.kind == TypeKind::Other);
    }

    Descriptor descriptor(const Instruction& variable) {
        const Subject subject{variable.word(2)};
        Descriptor result;
        static_cast<Field&>(result) = field(variable);
        result.set = module_.literal(subject, Decoration::DescriptorSet).value_or(0);
        result.binding = module_.literal(subject, Decoration::Binding);
        std::erase_if(result.decorations,
                      [](const std::string& text) { return text.starts_with("Binding "); });

        std::uint32_t type_id = data_type(variable);
        result.count_spec_id = is_array(result.type) ? result.type.count_spec_id : std::nullopt;
        while (is_array(result.type)) {
            result.count *= result.type.count;
            result.type = Type(*result.type.element);
            type_id = module_.definition(type_id, variable).word(2);
        }

        if (storage_class(variable) == StorageClass::UniformConstant) {
            result.descriptor_type = opaque_descriptor_type(result.type);
        } else {
            const bool storage = storage_class(variable) == StorageClass::StorageBuffer ||
                                 module_.has({type_id}, Decoration::BufferBlock);
            result.descriptor_type = storage ? DescriptorType::StorageBuffer : DescriptorType::UniformBuffer;
        }
        const DescriptorType kind = result.descriptor_type;
        result.readable = !wholly(result, "NonReadable");
        result.writable = (kind == DescriptorType::StorageBuffer || kind == DescriptorType::StorageImage ||
                           kind == DescriptorType::StorageTexelBuffer || kind == DescriptorType::Other) &&
                          !wholly(result, "NonWritable");
        return result;
    }

    SpecConstant spec_constant(const Instruction& inst) {
        const std::uint32_t id = inst.word(2);
        return {module_.literal({id}, Decoration::SpecId).value_or(0), std::string(module_.name({id})),
                types_.type(inst.word(1), inst), module_.value(id).value_or(0)};
    }

    /// From the three constants that start at word 3, as in both LocalSizeId and a composite.
    WorkgroupSize workgroup_from_ids(const Instruction& inst) const {
        WorkgroupSize workgroup;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            workgroup.size[axis] = static_cast<std::uint32_t>(module_.value(inst.word(3 + axis)).value_or(0));
            workgroup.spec_ids[axis] = module_.literal({inst.word(3 + axis)}, Decoration::SpecId);
        }
        return workgroup;
    }

    /// "OutputVertices 3". An id is spelled as the constant's value or the type's name.
    std::string spell_mode(const Instruction& inst) {
        std::string text = enumerant_name(Kind::ExecutionMode, inst.word(2));
        for (const std::uint32_t word : inst.words.subspan(3)) {
            text += ' ';
            if (inst.op == Op::ExecutionMode) {
                text += std::to_string(word);
            } else if (info(module_.definition(word, inst).op).has_type) {
                text += std::to_string(module_.value(word).value_or(0));
            } else {
                text += types_.type(word, inst).name;
            }
        }
        return text;
    }

    void read_modes(std::uint32_t function, EntryPoint& entry) {
        if (const auto modes = module_.modes.find(function); modes != module_.modes.end()) {
            for (const Instruction& inst : modes->second) {
                switch (static_cast<ExecutionMode>(inst.word(2))) {
                case ExecutionMode::LocalSize:
                    entry.workgroup = {{inst.word(3), inst.word(4), inst.word(5)}, {}};
                    break;
                case ExecutionMode::LocalSizeId: entry.workgroup = workgroup_from_ids(inst); break;
                default: entry.modes.push_back(spell_mode(inst));
                }
            }
        }
        std::sort(entry.modes.begin(), entry.modes.end());
        // The built-in takes precedence over the modes.
        const std::optional<Instruction>& builtin = module_.workgroup_size;
        if (builtin && has_workgroups(entry.model) &&
            (builtin->op == Op::ConstantComposite || builtin->op == Op::SpecConstantComposite)) {
            entry.workgroup = workgroup_from_ids(*builtin);
        }
    }

    EntryPoint entry_point(const Instruction& inst) {
        EntryPoint entry;
        entry.model = static_cast<ExecutionModel>(inst.word(1));
        entry.name = inst.string(3);
        read_modes(inst.word(2), entry);

        // Before SPIR-V 1.4 the list may repeat a variable.
        const WordSpan listed = interface_of(inst);
        Words ids(listed.begin(), listed.end());
        std::sort(ids.begin(), ids.end());
        ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
        std::vector<Instruction> inputs;
        std::vector<Instruction> outputs;
        for (const std::uint32_t id : ids) {
            const Instruction& variable = module_.definition(id, inst);
            if (variable.op != Op::Variable) continue;
            if (storage_class(variable) == StorageClass::Input) inputs.push_back(variable);
            if (storage_class(variable) == StorageClass::Output) outputs.push_back(variable);
        }
        entry.inputs = sorted(inputs, &Reflector::field);
        entry.outputs = sorted(outputs, &Reflector::field);
        return entry;
    }

    Declarations module_;
    TypeReader types_;
    int sorting_ = 0;  ///< how many calls of `sorted` are in their first round
};

}  // namespace

std::string stage_name(ExecutionModel model) {
    switch (model) {
    case ExecutionModel::Vertex: return "vertex";
    case ExecutionModel::TessellationControl: return "tessellation_control";
    case ExecutionModel::TessellationEvaluation: return "tessellation_evaluation";
    case ExecutionModel::Geometry: return "geometry";
    case ExecutionModel::Fragment: return "fragment";
    case ExecutionModel::GLCompute: return "compute";
    case ExecutionModel::Kernel: return "kernel";
    case ExecutionModel::TaskNV:
    case ExecutionModel::TaskEXT: return "task";
    case ExecutionModel::MeshNV:
    case ExecutionModel::MeshEXT: return "mesh";
    case ExecutionModel::RayGenerationKHR: return "ray_generation";
    case ExecutionModel::IntersectionKHR: return "intersection";
    case ExecutionModel::AnyHitKHR: return "any_hit";
    case ExecutionModel::ClosestHitKHR: return "closest_hit";
    case ExecutionModel::MissKHR: return "miss";
    case ExecutionModel::CallableKHR: return "callable";
    default: return std::to_string(static_cast<std::uint32_t>(model));
    }
}

const char* descriptor_type_name(DescriptorType type) {
    switch (type) {
    case DescriptorType::Sampler: return "sampler";
    case DescriptorType::CombinedImageSampler: return "combined_image_sampler";
    case DescriptorType::SampledImage: return "sampled_image";
    case DescriptorType::StorageImage: return "storage_image";
    case DescriptorType::UniformTexelBuffer: return "uniform_texel_buffer";
    case DescriptorType::StorageTexelBuffer: return "storage_texel_buffer";
    case DescriptorType::UniformBuffer: return "uniform_buffer";
    case DescriptorType::StorageBuffer: return "storage_buffer";
    case DescriptorType::InputAttachment: return "input_attachment";
    case DescriptorType::AccelerationStructure: return "acceleration_structure";
    case DescriptorType::Other: break;
    }
    return "other";
}

}  // namespace reflection

Reflection reflect(WordSpan words) {
    const Binary binary(words);
    try {
        Reflection result = reflection::Reflector(binary).run();
        result.subroutines = read_subroutines(binary);
        apply_opengl_records(read_opengl_records(binary), result.descriptors);
        return result;
    } catch (const Error& error) {
        // What looks undeclared may be declared by an instruction that we cannot read.
        for (const Instruction inst : head_of(binary)) {
            if (inst.op == Op::Unknown)
                throw Unsupported(inst.name() + " is unknown to us, and " + error.what());
        }
        throw;
    }
}

}  // namespace whittle::spirv
