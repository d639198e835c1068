#include "check/plan.hpp"

#include "check/addresses.hpp"
#include "check/assumptions.hpp"
#include "check/blocks.hpp"
#include "check/pipeline.hpp"
#include "exec/program.hpp"
#include "spirv/host_program.hpp"
#include "spirv/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

namespace whittle::check {
namespace {

namespace reflection = spirv::reflection;
using reflection::TypeKind;
using workload::Descriptor;

constexpr std::uint32_t kGuardBytes = 256;
constexpr std::uint64_t kMostBytes = 1U << 30;
constexpr std::uint32_t kUnboundedArrayLength = 4;
/// Odd, so that an index which is wrong by a power of two leads to another one.
constexpr std::uint32_t kRepeatedDescriptors = 5;
constexpr std::uint32_t kLongestArray = 1024;
constexpr std::uint32_t kMostGroupsWithOutputs = 8;

[[noreturn]] void unsupported(const Shader& shader, const std::string& cause) {
    throw Unsupported({Severity::Error, cause, shader.name});
}

void refuse_odd_resources(const Shader& shader, const spirv::Reflection& interface,
                          const JobOptions& options) {
    if (!interface.other_variables.empty() && !options.for_executor)
        unsupported(shader, "Vulkan has no uniforms outside a block");
}

Program choose_entry(const Shader& shader, const spirv::Reflection& interface, const JobOptions& options) {
    using spirv::ExecutionModel;
    const std::string& wanted = options.entry;
    std::vector<Program> found;
    for (const reflection::EntryPoint& entry : interface.entry_points) {
        const bool runs = (options.for_executor && options.is_compared) ||
                          entry.model == ExecutionModel::GLCompute || entry.model == ExecutionModel::Vertex ||
                          entry.model == ExecutionModel::Fragment;
        if (!runs || (!wanted.empty() && entry.name != wanted)) continue;
        found.push_back(
            {{}, entry.name, entry.workgroup ? entry.workgroup->size : Extent{1, 1, 1}, entry.model});
    }
    if (found.empty() && !wanted.empty())
        throw Error({Severity::Error, "no entry point that can be run is called " + wanted, shader.name});
    if (found.empty())
        unsupported(shader,
                    "only compute, vertex and fragment shaders can be run, except by `check` on the CPU");
    if (found.size() > 1) unsupported(shader, "there are several entry points: choose one with --entry");
    if (std::ranges::count(found[0].group_size, 0U) > 0)
        unsupported(shader, "cannot work out the workgroup size");
    refuse_odd_resources(shader, interface, options);
    found[0].words = options.for_executor ? shader.words : drop_assumptions(shader.words);
    return std::move(found[0]);
}

bool is_read_block(const reflection::Descriptor& descriptor) {
    return descriptor.type.kind == TypeKind::Struct && !descriptor.writable && descriptor.count == 1 &&
           !ends_in_runtime_array(descriptor.type);
}

/// Makes `first` a resource that also serves `other`, if there is one. A combined image sampler serves an
/// image and a sampler that are declared apart, as HLSL has them.
bool serve_both(reflection::Descriptor& first, const reflection::Descriptor& other) {
    using enum reflection::DescriptorType;
    const bool combines = first.descriptor_type != other.descriptor_type &&
                          std::max(first.descriptor_type, other.descriptor_type) <= SampledImage;
    if (combines && first.descriptor_type == Sampler) first = other;
    if (combines) first.descriptor_type = CombinedImageSampler;
    const reflection::ImageInfo& a = first.type.image;
    const reflection::ImageInfo& b = other.type.image;
    return (combines || first.descriptor_type == other.descriptor_type) &&
           (other.descriptor_type == Sampler ||
            (a.dim == b.dim && a.arrayed == b.arrayed && a.format == b.format));
}

/// glslang decorates a block's members, and other compilers its variable.
bool is_restrict(const reflection::Field& field) {
    return std::ranges::count(field.decorations, "Restrict") != 0 ||
           std::ranges::any_of(field.type.members, is_restrict);
}

/// With `axes`, those that the workgroup's shape would leave flat get workgroups too.
Extent default_groups(const Program& program, std::array<bool, 3> axes) {
    const Extent& size = program.group_size;
    const Extent invocations = size[2] > 1   ? Extent{16, 16, 4}
                               : size[1] > 1 ? Extent{32, 32, 1}
                                             : Extent{1024, 1, 1};
    Extent groups{};
    for (std::size_t i = 0; i < 3; ++i) groups[i] = std::max(invocations[i] / size[i], 1U);
    // The outputs of each are kept.
    if (program.stage != spirv::ExecutionModel::GLCompute)
        groups[0] = std::min(groups[0], kMostGroupsWithOutputs);
    for (std::size_t i = 1; i < 3; ++i) {
        if (!axes[i] || invocations[i] > 1) continue;
        groups[i] = groups[0] >= 64 ? 4 : 2;
        groups[0] = std::max(groups[0] / groups[i], std::min(groups[0], 2U));
    }
    return groups;
}

void list_interpolation(const reflection::Field& input, const std::string& place,
                        std::vector<std::string>& state) {
    for (const std::string& each : input.decorations) {
        if (each == "Flat" || each == "NoPerspective" || each == "Centroid" || each == "Sample")
            state.push_back(fmt::format("{} {}", place, each));
    }
    for (std::size_t i = 0; i < input.type.members.size(); ++i) {
        if (input.type.members[i].builtin.empty())
            list_interpolation(input.type.members[i], fmt::format("{}.{}", place, i), state);
    }
}

/// What changes a fragment's results, but does not show on generated inputs.
std::vector<std::string> fragment_state(const spirv::Reflection& interface, const std::string& name) {
    std::vector<std::string> state;
    for (const reflection::EntryPoint& entry : interface.entry_points) {
        if (entry.name != name || entry.model != spirv::ExecutionModel::Fragment) continue;
        for (const std::string& mode : entry.modes) {
            if (mode == "EarlyFragmentTests" || mode == "PostDepthCoverage" || mode == "OriginLowerLeft" ||
                mode == "PixelCenterInteger")
                state.push_back(mode);
        }
        for (const reflection::Field& input : entry.inputs) {
            if (input.builtin.empty())
                list_interpolation(
                    input, fmt::format("{} {}", input.location.value_or(0), input.component.value_or(0)),
                    state);
        }
    }
    return state;
}

/// The same for the stages that make primitives: their kind, their number, and what belongs to each.
std::vector<std::string> primitive_state(const spirv::Reflection& interface, const Program& program) {
    using enum spirv::ExecutionModel;
    std::vector<std::string> state;
    for (const reflection::EntryPoint& entry : interface.entry_points) {
        if (entry.name != program.entry || entry.model != program.stage ||
            (entry.model != Geometry && entry.model != TessellationControl &&
             entry.model != TessellationEvaluation && entry.model != MeshEXT))
            continue;
        for (const std::string& mode : entry.modes) {
            for (const char* start : {"Input", "Output", "Invocations", "Spacing", "VertexOrder", "PointMode",
                                      "Triangles", "Quads", "Isolines"}) {
                if (mode.starts_with(start)) state.push_back(mode);
            }
        }
        for (const reflection::Field& output : entry.outputs) {
            for (const std::string& each : output.decorations) {
                if (output.location && (each.starts_with("PerPrimitive") || each == "Patch" ||
                                        (each.starts_with("Stream") && each != "Stream 0")))
                    state.push_back(fmt::format("{} {}", *output.location, each));
            }
        }
    }
    return state;
}

class Planner {
public:
    Planner(const Shader& a, const Shader& b, const JobOptions& options) : options_(options) {
        plan_.a = add(a);
        plan_.b = add(b);
        plan_.groups = options.groups.value_or(
            default_groups(plan_.a, options.is_compared ? traits_[0].axes : std::array<bool, 3>{}));
        plan_.compares_depth = traits_[1].compares_depth;
        plan_.exact_floats = traits_[0].exact_floats;
        plan_resources();
        if (has_assumptions(a.words) && !options.for_executor && plan_.is_compute) plan_watcher(a);
    }

    Planner(std::span<const Shader> stages, const JobOptions& options) : options_(options) {
        plan_.is_compute = false;
        for (const Shader& stage : stages) {
            const spirv::Reflection interface = spirv::reflect(stage.words);
            refuse_odd_resources(stage, interface, options);
            add_resources(stage, interface);
        }
        plan_resources();
    }

    Plan take() { return std::move(plan_); }

private:
    /// The first declaration of a slot says what its bytes mean. Later ones may only make it larger.
    struct Declared {
        const Shader* shader;
        reflection::Descriptor first;
        std::uint64_t size = 0;
        std::uint32_t count = 0;
        bool is_written = false;
        const GivenFile* file = nullptr;
        std::optional<Extent> image_size{};
    };

    Program add(const Shader& shader) {
        const spirv::Reflection interface = spirv::reflect(shader.words);
        Program program = choose_entry(shader, interface, options_);
        if (!traits_.empty() && program.stage != plan_.a.stage)
            throw Error({Severity::Error, "it is of another stage than the first shader", shader.name});
        plan_.is_compute = exec::has_workgroups(program.stage);
        const std::vector<std::string> state = fragment_state(interface, program.entry);
        if (!traits_.empty() && state != fragment_state_)
            throw Error({Severity::Error,
                         "it differs from the first shader in interpolation, in gl_FragCoord's origin, or in "
                         "when fragments are tested",
                         shader.name});
        fragment_state_ = state;
        const std::vector<std::string> primitives = primitive_state(interface, program);
        if (!traits_.empty() && primitives != primitive_state_)
            throw Error({Severity::Error,
                         fmt::format("its primitives are declared as [{}], but the first shader's as [{}]",
                                     fmt::join(primitives, ", "), fmt::join(primitive_state_, ", ")),
                         shader.name});
        primitive_state_ = primitives;
        add_resources(shader, interface);
        return program;
    }

    void plan_resources() {
        plan_.for_executor = options_.for_executor;
        plan_.assumes_in_bounds = options_.assumes_in_bounds;
        for (const GivenFile& file : options_.files) named("--data", file.where).file = &file;
        for (const GivenSize& size : options_.sizes) named("--image-size", size.where).image_size = size.size;
        for (const auto& [slot, declared] : declared_) {
            slot.set == kPushConstants ? plan_push_constants(declared) : plan_binding(slot, declared);
        }
        if (std::ranges::any_of(traits_, &Traits::has_addresses))
            plan_addresses(plan_, pointees_, traits_, options_.words);
        for (const GivenWords& given : options_.given)
            give(given.slot, 0, std::as_bytes(std::span(given.words)));
        for (const std::string& assignment : options_.members) give_member(assignment);
    }

    Declared& named(const std::string& option, const std::string& where) {
        const std::optional<Slot> wanted = parse_slot(where);
        std::string names;
        for (auto& [slot, declared] : declared_) {
            const reflection::Descriptor& first = declared.first;
            const std::string& name = first.name.empty() ? first.type.name : first.name;
            if (wanted ? slot == *wanted
                       : where == name || (!first.type.members.empty() && where == first.type.name))
                return declared;
            names += fmt::format("{}{} ({})", names.empty() ? "; they have " : ", ", name, slot_name(slot));
        }
        throw Error(
            fmt::format("{}: the shaders have no {}{}", option, wanted ? slot_name(*wanted) : where, names));
    }

    /// Of the blocks that no earlier shader has.
    void learn_names(const spirv::Reflection& interface) {
        if (names_.push_constants.empty()) names_.push_constants = interface.push_constants;
        for (const spirv::reflection::Descriptor& each : interface.descriptors) {
            if (!declared_.contains({each.set, each.binding.value_or(0)})) names_.descriptors.push_back(each);
        }
    }

    void add_resources(const Shader& shader, const spirv::Reflection& interface) {
        add_literals(shader.words, plan_.literals);
        if (!options_.members.empty()) learn_names(interface);
        traits_.push_back(find_traits(shader.words));
        if (traits_.back().compares_depth && !options_.for_executor)
            unsupported(shader, "cannot make depth images to compare with");
        if (traits_.back().has_addresses && !options_.for_executor)
            unsupported(shader, "buffer device addresses are followed only on the CPU");
        if (traits_.size() == 1) pointees_ = interface.pointees;
        // Both back ends fill a derived block themselves.
        const spirv::HostDuties duties = spirv::read_host_duties(spirv::Binary(shader.words));
        for (const spirv::HostStep& step : duties.program.steps) {
            if (step.op == spirv::Op::Load) unaliased_.insert({step.place().set, step.place().binding});
        }
        for (const reflection::Descriptor& descriptor : interface.descriptors) {
            const Slot slot{descriptor.set, descriptor.binding.value_or(0)};
            if (is_restrict(descriptor) ||
                descriptor.descriptor_type == reflection::DescriptorType::UniformBuffer)
                unaliased_.insert(slot);
            // The executor needs nothing behind an acceleration structure.
            const bool is_scene =
                options_.for_executor &&
                descriptor.descriptor_type == reflection::DescriptorType::AccelerationStructure;
            if (duties.block != spirv::DescriptorPlace{slot.set, slot.binding} && !is_scene)
                declare(shader, slot, descriptor);
        }
        const auto declare_block = [&](std::uint32_t set, const reflection::Field& block) {
            reflection::Descriptor descriptor;
            static_cast<reflection::Field&>(descriptor) = block;
            descriptor.descriptor_type = reflection::DescriptorType::UniformBuffer;
            unaliased_.insert({set, 0});
            declare(shader, {set, 0}, descriptor);
        };
        for (const reflection::Field& block : interface.push_constants) declare_block(kPushConstants, block);
        for (const reflection::Variable& other : interface.other_variables) {
            if (other.storage_class == spirv::StorageClass::ShaderRecordBufferKHR)
                declare_block(exec::kShaderRecordSet, other);
        }
    }

    void declare(const Shader& shader, Slot slot, const reflection::Descriptor& descriptor) {
        Declared& declared = declared_.try_emplace(slot, Declared{&shader, descriptor}).first->second;
        // They also give a block that is only read to each shader as the kind of buffer that it wants.
        if (declared.shader != &shader && is_read_block(declared.first) && is_read_block(descriptor))
            declared.first.descriptor_type = descriptor.descriptor_type;
        if (!serve_both(declared.first, descriptor))
            unsupported(shader, slot_name(slot) + " is declared as two kinds of resource");
        declared.is_written |= descriptor.writable;
        plan_.has_endless_arrays |= descriptor.count == 0;
        declared.size =
            std::max(declared.size, block_size(descriptor.type, std::uint64_t{options_.words} * 4));
        declared.count =
            std::max(declared.count, descriptor.count != 0                           ? descriptor.count
                                     : options_.for_executor && options_.is_compared ? kRepeatedDescriptors
                                                                                     : kUnboundedArrayLength);
    }

    LoopRole role(Slot slot, std::uint32_t member) const {
        LoopRole most = LoopRole::None;
        for (const Traits& each : traits_) most = std::max(most, each.loop_role(slot, member));
        return most;
    }

    void count_bytes(const Declared& declared, std::uint64_t size) {
        total_bytes_ += std::min(size, kMostBytes + 1);
        if (total_bytes_ > kMostBytes)
            unsupported(*declared.shader, "the buffers and images take more than 1 GiB");
    }

    Contents block_contents(Slot slot, const Declared& declared, std::uint32_t begin) {
        const reflection::Type& type = declared.first.type;
        if (declared.image_size) throw Error("--image-size: " + slot_name(slot) + " is not an image");
        const std::uint64_t size =
            declared.file != nullptr ? size_with(*declared.file, type, declared.size, slot) : declared.size;
        count_bytes(declared, size);
        Contents contents{slot,  declared.first.name.empty() ? type.name : declared.first.name, type,
                          begin, begin + static_cast<std::uint32_t>((size + 3) / 4 * 4),        {},
                          {}};
        for (std::uint32_t i = 0; i < type.members.size(); ++i) {
            const reflection::Field& member = type.members[i];
            list_scalars(member.type, begin + member.offset.value_or(0), contents.end, role(slot, i),
                         contents.scalars);
        }
        if (!std::ranges::is_sorted(contents.scalars, {}, &Scalar::offset))
            std::ranges::stable_sort(contents.scalars, {}, &Scalar::offset);
        if (declared.file != nullptr) contents.given.set(0, std::as_bytes(std::span(declared.file->bytes)));
        return contents;
    }

    void plan_push_constants(const Declared& declared) {
        plan_.push = block_contents({kPushConstants, 0}, declared, 0);
        plan_.layout.push_size = plan_.push.end;
    }

    Contents plan_buffer(Slot slot, const Declared& declared, workload::Resource& resource) {
        Contents contents = block_contents(slot, declared, kGuardBytes);
        resource.offset = contents.begin;
        resource.size = contents.end + kGuardBytes;
        // Robust access drops a write outside the range, so the guard behind a runtime array is inside it,
        // unless that would change a length which the shader asks for.
        // The executor sees such a write for itself.
        const bool open_ended = !options_.for_executor && ends_in_runtime_array(declared.first.type) &&
                                std::ranges::none_of(traits_, &Traits::asks_array_length);
        resource.range = (open_ended ? resource.size : contents.end) - contents.begin;
        return contents;
    }

    Contents plan_texels(Slot slot, const Declared& declared, workload::Resource& resource) {
        using spirv::Dim;
        using spirv::ImageFormat;
        const reflection::Type& type = declared.first.type;
        const reflection::ImageInfo& image = type.image;
        if (image.multisampled && !options_.for_executor)
            unsupported(*declared.shader, "cannot make a multisampled image for " + slot_name(slot));
        const TypeKind component = type.element->kind;
        resource.format = &workload::format_info(image.format != ImageFormat::Unknown ? image.format
                                                 : component == TypeKind::Float       ? ImageFormat::Rgba32f
                                                 : component == TypeKind::Int         ? ImageFormat::Rgba32i
                                                                              : ImageFormat::Rgba32ui);
        resource.dim = image.dim;
        resource.arrayed = image.arrayed;
        const Extent size = (declared.image_size ? declared.image_size : options_.image_size)
                                .value_or(image.dim == Dim::Dim1D   ? Extent{1024, 1, 2}
                                          : image.dim == Dim::Dim3D ? Extent{32, 32, 8}
                                                                    : Extent{64, 64, 2});
        const std::uint32_t depth = image.arrayed || image.dim == Dim::Dim3D ? size[2] : 1;
        resource.extent = image.dim == Dim::Buffer  ? Extent{options_.words, 1, 1}
                          : image.dim == Dim::Dim1D ? Extent{size[0], 1, depth}
                          : image.dim == Dim::Cube  ? Extent{size[0], size[0], 6 * depth}
                                                    : Extent{size[0], size[1], depth};
        Contents contents{slot, declared.first.name, std::nullopt, 0, 0, {}, {}};
        if (declared.file != nullptr) contents.given = adopt_texels(*declared.file, type, slot, resource);
        const workload::Format& format = *resource.format;
        workload::Image& shape = contents.image = format;
        shape.extent = resource.extent;
        if (image.dim != Dim::Dim3D) std::swap(shape.layers, shape.extent[2]);
        shape.samples = image.multisampled ? 4 : 1;
        const bool has_levels = options_.for_executor && !image.storage && !image.multisampled &&
                                image.dim <= Dim::Cube && declared.file == nullptr;
        const auto most_levels = static_cast<std::uint32_t>(std::bit_width(std::ranges::max(shape.extent)));
        shape.levels = has_levels ? std::min(most_levels, 3U) : resource.levels;
        const double texels =
            static_cast<double>(resource.extent[0]) * resource.extent[1] * resource.extent[2];
        count_bytes(declared, texels > kMostBytes ? kMostBytes + 1 : shape.offset_of(shape.levels));
        contents.end = resource.size = resource.range =
            static_cast<std::uint32_t>(shape.offset_of(shape.levels));
        if (declared.file != nullptr && !image.storage) return contents;

        const LoopRole loop_role = role(slot, kAllMembers);
        for (std::uint32_t offset = 0; offset < resource.size; offset += format.channel_size) {
            contents.scalars.push_back(
                {offset, static_cast<std::uint8_t>(format.channel_size), format.channel, loop_role});
        }
        return contents;
    }

    void plan_binding(Slot slot, const Declared& declared) {
        const bool is_attachment =
            declared.first.descriptor_type == reflection::DescriptorType::InputAttachment;
        const std::optional<Descriptor> kind =
            is_attachment && options_.for_executor
                ? Descriptor::SampledImage
                : workload::descriptor_kind(declared.first.descriptor_type);
        if (!kind) {
            const bool named = declared.first.descriptor_type != reflection::DescriptorType::Other;
            const std::string what = named ? reflection::descriptor_type_name(declared.first.descriptor_type)
                                           : declared.first.type.name;
            unsupported(*declared.shader, fmt::format("cannot make the {} of {}", what, slot_name(slot)));
        }
        if (declared.count > kLongestArray)
            unsupported(*declared.shader, slot_name(slot) + " has more than 1,024 descriptors");
        workload::Binding binding{slot.set, slot.binding, {}};
        for (std::uint32_t i = 0; i < declared.count; ++i) {
            workload::Resource resource;
            resource.kind = *kind;
            Contents contents;
            if (*kind == Descriptor::Sampler && (declared.file != nullptr || declared.image_size))
                throw Error(slot_name(slot) + " is a sampler, which has no size or contents");
            if (*kind != Descriptor::Sampler) {
                contents = *kind <= Descriptor::UniformBuffer ? plan_buffer(slot, declared, resource)
                                                              : plan_texels(slot, declared, resource);
            }
            contents.slot = slot;
            contents.is_written = declared.is_written;
            contents.may_alias = *kind != Descriptor::Sampler && !is_attachment && !unaliased_.contains(slot);
            if (declared.count > 1) contents.name += fmt::format("[{}]", i);
            binding.resources.push_back(static_cast<std::uint32_t>(plan_.contents.size()));
            plan_.layout.resources.push_back(resource);
            plan_.contents.push_back(std::move(contents));
        }
        plan_.layout.bindings.push_back(std::move(binding));
    }

    void give(Slot slot, std::uint32_t offset, std::span<const std::byte> bytes) {
        if (!declared_.contains(slot)) throw Error("--data: the shaders have no " + slot_name(slot));
        const auto store = [&](Contents& contents) {
            if (contents.slot != slot) return;
            if (offset + bytes.size() > contents.end - contents.begin) {
                throw Error(fmt::format("--data: {} words do not fit the {} bytes of {}",
                                        (offset + bytes.size() + 3) / 4, contents.end - contents.begin,
                                        slot_name(slot)));
            }
            contents.given.set(offset, bytes);
        };
        slot.set == kPushConstants ? store(plan_.push)
                                   : static_cast<void>(std::ranges::for_each(plan_.contents, store));
    }

    void give_member(const std::string& assignment) {
        spirv::MemberValue value;
        try {
            value = spirv::assign_member(names_, assignment);
        } catch (const Error& error) {
            throw Error(assignment + ": " + error.what());
        }
        for (const FixedUniform& scalar : value.scalars) {
            give(scalar.is_push_constant ? Slot{kPushConstants, 0} : Slot{scalar.set, scalar.binding},
                 scalar.offset, scalar.bytes);
        }
    }

    void plan_watcher(const Shader& a) {
        Slot free;
        while (declared_.contains(free)) ++free.binding;
        plan_.watcher = Program{watch_assumptions(a.words, free), plan_.a.entry, plan_.a.group_size};
        plan_.layout.bindings.push_back(
            {free.set, free.binding, {static_cast<std::uint32_t>(plan_.contents.size())}});
        plan_.layout.resources.push_back({Descriptor::StorageBuffer, 4, 0, 4});
    }

    const JobOptions& options_;
    Plan plan_;
    std::vector<Traits> traits_;
    std::vector<std::string> fragment_state_;
    std::vector<std::string> primitive_state_;
    std::map<Slot, Declared> declared_;
    spirv::Reflection names_;
    std::vector<reflection::Type> pointees_;
    std::set<Slot> unaliased_;
    std::uint64_t total_bytes_ = 0;
};

}  // namespace

Program choose_entry(const Shader& shader, const std::string& entry) {
    JobOptions options;
    options.entry = entry;
    return choose_entry(shader, spirv::reflect(shader.words), options);
}

Plan make_plan(const Shader& a, const Shader& b, const JobOptions& options) {
    return Planner(a, b, options).take();
}

Plan make_plan(std::span<const Shader> stages, const JobOptions& options) {
    return Planner(stages, options).take();
}

void grow_buffer(Plan& plan, std::uint32_t resource, std::uint32_t size) {
    Contents& contents = plan.contents[resource];
    if (!contents.block) return;
    const reflection::Field& array = contents.block->members.back();
    const std::uint32_t first = contents.begin + array.offset.value_or(0);
    const std::uint32_t more = contents.begin + size - contents.end;
    contents.end += more;
    plan.layout.resources[resource].size += more;
    plan.layout.resources[resource].range += more;
    std::erase_if(contents.scalars, [&](const Scalar& scalar) { return scalar.offset >= first; });
    list_scalars(array.type, first, contents.end, LoopRole::None, contents.scalars);
    if (!std::ranges::is_sorted(contents.scalars, {}, &Scalar::offset))
        std::ranges::stable_sort(contents.scalars, {}, &Scalar::offset);
}

std::string describe_place(const Plan& plan, std::uint32_t resource, std::uint32_t offset) {
    const Contents& contents = plan.contents[resource];
    if (offset < contents.begin || offset >= contents.end) return "guard";
    if (contents.block) {
        const std::optional<std::string> path = path_to(*contents.block, offset - contents.begin);
        return path ? path->substr(1) : "padding";
    }
    if (contents.stride != 0 && contents.image.extent == Extent{1, 1, 1})
        return fmt::format("element {}", offset / contents.stride);
    const workload::Image& image = contents.image;
    std::uint32_t level = 0;
    while (level + 1 < image.levels && image.offset_of(level + 1) <= offset) ++level;
    const Extent extent = image.extent_of(level);
    const auto channel = static_cast<std::uint32_t>(offset - image.offset_of(level)) / image.channel_size;
    const std::uint32_t texel = channel / image.channels / image.samples;
    char letter = "rgba"[channel % image.channels];
    for (std::size_t i = 0; i < 4; ++i) {
        if (image.fields[i].width != 0 && image.fields[i].shift == offset % image.texel_size() * 8)
            letter = "rgba"[i];
    }
    return fmt::format(
        "texel({}, {}, {}).{}{}{}", texel % extent[0], texel / extent[0] % extent[1],
        texel / extent[0] / extent[1], letter, level != 0 ? fmt::format(" of level {}", level) : "",
        image.samples > 1 ? fmt::format(" of sample {}", channel / image.channels % image.samples) : "");
}

}  // namespace whittle::check
