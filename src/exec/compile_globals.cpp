// Constants, global variables and their ports, and the entry point.
#include "exec/compiler.hpp"
#include "ir/modes.hpp"
#include "spirv/coverage.hpp"
#include "support/error.hpp"

namespace whittle::exec {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::ExecutionMode;
using spirv::StorageClass;

namespace {

constexpr std::uint64_t kMaxGroupSize = 4096;
constexpr Index kMaxSharedWords = 1U << 22;

void qualify(Port& port, const ir::Decorations& decorations, Ref target, Index member) {
    if (decorations.find(target, Decoration::NoPerspective, member))
        port.interpolation = Interpolation::Linear;
    port.is_invariant |= decorations.find(target, Decoration::Invariant, member).has_value();
    if (decorations.find(target, Decoration::Flat, member)) port.interpolation = Interpolation::Flat;
    if (decorations.find(target, Decoration::Centroid, member)) port.position = Position::Centroid;
    if (decorations.find(target, Decoration::Sample, member)) port.position = Position::Sample;
}

/// To Vulkan, an input in the interface is statically used, read or not. SampleId and SamplePosition then
/// turn sample shading on. An unread Sample input may, and here it does.
bool asks_for_samples(const ir::Module& module, const ir::Decorations& decorations, Ref variable) {
    const std::optional<BuiltIn> built_in = decorations.built_in(variable);
    bool asks = built_in == BuiltIn::SampleId || built_in == BuiltIn::SamplePosition ||
                decorations.find(variable, Decoration::Sample);
    const Ref held = ir::innermost_type(module, module.type(module.global(variable).inst.type).element);
    for (Index i = 0; module.type(held).kind == TypeKind::Struct && i < module.type(held).count; ++i)
        asks |= decorations.find(held, Decoration::Sample, i).has_value();
    return asks;
}

/// Whether a variable has a value from an earlier stage, or from the caller.
bool is_given(spirv::ExecutionModel stage, StorageClass storage) {
    return storage == StorageClass::Input || storage == StorageClass::IncomingRayPayloadKHR ||
           storage == StorageClass::IncomingCallableDataKHR ||
           storage == StorageClass::TaskPayloadWorkgroupEXT ||
           (storage == StorageClass::HitAttributeKHR && stage != spirv::ExecutionModel::IntersectionKHR);
}

bool has_array_of_vertices(spirv::ExecutionModel stage, StorageClass storage) {
    using enum spirv::ExecutionModel;
    if (storage == StorageClass::Output) return stage == TessellationControl || stage == MeshEXT;
    return storage == StorageClass::Input &&
           (stage == TessellationControl || stage == TessellationEvaluation || stage == Geometry);
}

/// The generated inputs of a shader that is replayed for each sample are those at sample 0.
bool is_replayed(const ir::Module& module) {
    return std::ranges::any_of(module.annotations, [&](const ir::Annotation& annotation) {
        if (annotation.op != Op::SourceExtension) return false;
        spirv::Words record{0};
        for (const Index at : annotation.words) record.push_back(module.words[at]);
        return spirv::is_emulation_record({annotation.op, 0, record});
    });
}

}  // namespace

bool is_system_value(BuiltIn built_in) {
    const std::string name =
        spirv::enumerant_name(spirv::Kind::BuiltIn, static_cast<std::uint32_t>(built_in));
    return name.find("group") != std::string::npos || name.find("Invocation") != std::string::npos ||
           name.starts_with("Launch");
}

std::string port_key(const std::string& name, std::uint32_t element) {
    return name + '[' + std::to_string(element) + ']';
}

std::string port_key(const std::string& prefix, std::uint32_t location, std::uint32_t component) {
    return prefix + "location " + std::to_string(location + component / 4) + ", component " +
           std::to_string(component % 4);
}

void Compiler::find_group_size(const ir::EntryPoint& entry) {
    ir::EntryModes modes = ir::modes_of(module_, shapes_.decorations, entry);
    for (const ExecutionMode mode : modes.all) {
        if (mode != ExecutionMode::DenormFlushToZero && mode != ExecutionMode::RoundingModeRTZ) continue;
        throw Unsupported(
            "the executor has no mode " +
            spirv::enumerant_name(spirv::Kind::ExecutionMode, static_cast<std::uint32_t>(mode)));
    }
    for (std::size_t i = 0; i < modes.all.size(); ++i) {
        const bool is_patch = code_.stage == spirv::ExecutionModel::TessellationControl &&
                              modes.all[i] == ExecutionMode::OutputVertices;
        if (is_patch) modes.group_size[0] = modes.first_operands[i];
        if (is_patch || modes.all[i] == ExecutionMode::Invocations)
            code_.instances = std::max(modes.first_operands[i], 1U);
    }
    code_.modes = std::move(modes.all);
    code_.group_size = modes.group_size;
    std::uint64_t size = 1;
    for (const std::uint32_t side : code_.group_size) size = std::min(size * side, kMaxGroupSize + 1);
    if (size == 0 || size > kMaxGroupSize) throw Unsupported("its workgroup is empty or larger than 4,096");
    shapes_.group_size = static_cast<Index>(size);
}

Value Compiler::global_value(Ref ref) {
    const ir::Global global = module_.global(ref);
    if (global.inst.op == Op::Variable) return global_variable(ref);
    if (global.inst.op == Op::SpecConstantOp) {
        throw Unsupported(
            "with these values of its specialization constants, an expression of them divides by zero, "
            "is undefined in another way, or leaves an array empty");
    }
    if (global.inst.op != Op::Undef && !module_.is_constant(ref)) unsupported(global.inst.op);
    Value result;
    if (global.inst.op == Op::ConstantComposite) {
        for (Index i = 0; i < global.inst.count; ++i) {
            for (const Cell cell : cells(module_.arg(ref, i))) result.cells.push_back(cell);
        }
        if (shapes_.shared_matrix(global.inst.type))
            result.cells.assign(shapes_.cells(global.inst.type).size(), Cell(result.cells[0]));
        return result;
    }
    for (const Cell cell : shapes_.cells(global.inst.type)) {
        result.cells.push_back(global.inst.op == Op::Undef ? undefined(cell)
                                                           : constant(cell.kind, cell.width, global.bits));
    }
    result.space = space_of(global.inst.type);
    return result;
}

void Compiler::add_ports(Ref type_ref, PortWalk& walk, const Cells& cells) {
    const ir::Type type = module_.type(type_ref);
    const Port outer = walk.port;
    if (type.kind == TypeKind::Pointer) throw Unsupported("the executor has no device addresses in payloads");
    if (type.lanes() != 0) {
        for (Index lane = 0; lane < type.lanes(); ++lane) {
            Port port = walk.port;
            port.kind = type.lane_kind == TypeKind::Float ? Channel::Float
                        : type.is_signed                  ? Channel::Sint
                                                          : Channel::Uint;
            port.width = type.width;
            if (type.is_vector()) port.name += std::string(".") + "xyzw"[lane % 4];
            const Index component = walk.component + lane * (type.width > 32 ? 2 : 1);
            port.key = port.built_in || !walk.location ? port_key(walk.prefix, walk.port.element)
                                                       : port_key(walk.prefix, *walk.location, component);
            port.key.insert(0, walk.vertex);
            if (!port.built_in && walk.location) port.location = *walk.location + component / 4;
            port.component = component % 4;
            ++walk.port.element;
            const Cell cell = cells[walk.next_cell++];
            if (port.built_in && is_system_value(*port.built_in)) {
                code_.system_values.emplace_back(port, cell);
            } else {
                code_.ports.push_back(port);
                code_.port_cells.push_back(cell);
            }
        }
        if (walk.location) *walk.location += type.width > 32 && type.lanes() > 2 ? 2 : 1;
        return;
    }
    if (type.kind == TypeKind::Handle)
        throw Unsupported("the executor has no images or samplers within structs");
    for (Index i = 0; i < type.count; ++i) {
        walk.port.name = outer.name + '[' + std::to_string(i) + ']';
        if (type.kind == TypeKind::Struct) {
            walk.port.interpolation = outer.interpolation;
            walk.port.position = outer.position;
            walk.port.is_invariant = outer.is_invariant;
            qualify(walk.port, shapes_.decorations, type_ref, i);
            walk.port.name =
                outer.name + (outer.name.empty() ? "" : ".") + shapes_.decorations.name(type_ref, i);
            if (const auto location = shapes_.decorations.find(type_ref, Decoration::Location, i))
                walk.location = location;
            walk.component = shapes_.decorations.find(type_ref, Decoration::Component, i).value_or(0);
            if (const auto built_in = shapes_.decorations.find(type_ref, Decoration::BuiltIn, i)) {
                walk.port.built_in = static_cast<BuiltIn>(*built_in);
                walk.port.element = 0;
                walk.prefix = spirv::enumerant_name(spirv::Kind::BuiltIn, *built_in);
            }
        }
        add_ports(module_.element_type(type_ref, i), walk, cells);
    }
}

Value Compiler::bound_variable(Ref ref) {
    const Ref pointer_type = module_.global(ref).inst.type;
    const ir::Type pointer = module_.type(pointer_type);
    const Op held = module_.op(ir::innermost_type(module_, pointer.element));
    const Index set = pointer.storage == StorageClass::ShaderRecordBufferKHR
                          ? kShaderRecordSet
                          : shapes_.decorations.find(ref, Decoration::DescriptorSet).value_or(0);
    const Index binding = shapes_.decorations.find(ref, Decoration::Binding).value_or(0);
    Value result;
    result.space = space_of(pointer_type);
    if (held == Op::TypeAccelerationStructureKHR) {
        // It has no contents, only a name by which rays tell it from others.
        result.cells = {constant(TypeKind::Int, 64, (std::uint64_t{set} << 16 | binding) << 32)};
        return result;
    }
    const Cell address = fresh(TypeKind::Int, 64);
    // A run fills in the number as a pointer to the descriptor, or to the start of its buffer.
    const Cell number{address.slot + (result.space == Space::Buffer ? 1 : 0), TypeKind::Int, 32};
    result.cells = {address};
    result.descriptor_count = fresh(TypeKind::Int, 32);
    code_.bindings.push_back({set, binding, pointer.storage == StorageClass::PushConstant,
                              held == Op::TypeImage || held == Op::TypeSampledImage, number,
                              result.descriptor_count});
    return result;
}

Value Compiler::shared_variable(Ref ref) {
    const ir::Type pointer = module_.type(module_.global(ref).inst.type);
    const bool is_output = is_result(pointer.storage);
    if (!is_output && shapes_.decorations.find(pointer.element, Decoration::Block))
        throw Unsupported("the executor has no shared memory with an explicit layout");
    const Index first = code_.shared_words;
    code_.shared_words += shapes_.slots(pointer.element);
    if (code_.shared_words > kMaxSharedWords) throw Unsupported("it has more than 16 MiB of shared memory");
    if (module_.global(ref).inst.count > 1) {
        // For a workgroup's own memory, Vulkan allows only this one.
        if (is_output && module_.op(module_.arg(ref, 1)) != Op::ConstantNull)
            throw Unsupported("the executor has only null initializers for the outputs of this stage");
        code_.zeroed_shared.emplace_back(first, code_.shared_words - first);
    }
    if (is_output) declare_ports(ref, StorageClass::Output, cells_at(first, pointer.element));
    Value result;
    result.space = Space::Shared;
    result.cells = {constant(TypeKind::Int, 64, first)};
    result.shared_end = code_.shared_words;
    return result;
}

void Compiler::declare_ports(Ref variable, StorageClass storage, const Cells& cells) {
    const ir::Type pointer = module_.type(module_.global(variable).inst.type);
    PortWalk walk;
    walk.port.storage = storage;
    walk.port.name = shapes_.decorations.name(variable);
    qualify(walk.port, shapes_.decorations, variable, ir::Decorations::kWhole);
    walk.location = shapes_.decorations.find(variable, Decoration::Location);
    walk.component = shapes_.decorations.find(variable, Decoration::Component).value_or(0);
    if (const auto built_in = shapes_.decorations.find(variable, Decoration::BuiltIn)) {
        walk.port.built_in = static_cast<BuiltIn>(*built_in);
        walk.prefix = spirv::enumerant_name(spirv::Kind::BuiltIn, *built_in);
    } else if (storage == StorageClass::UniformConstant) {
        walk.prefix = walk.port.name.empty() && walk.location ? "uniform " + std::to_string(*walk.location)
                                                              : walk.port.name;
        walk.location.reset();
    } else if (storage != pointer.storage) {
        walk.prefix = pointer.storage == StorageClass::HitAttributeKHR ? "hit attribute" : "payload";
        walk.location.reset();
    } else if (shapes_.decorations.find(variable, Decoration::Index).value_or(0) != 0) {
        walk.prefix = "index 1, ";
        walk.port.index = 1;
    }
    const ir::Type held = module_.type(pointer.element);
    if (held.kind != TypeKind::Array || !has_array_of_vertices(code_.stage, pointer.storage) ||
        shapes_.decorations.find(variable, Decoration::Patch))
        return add_ports(pointer.element, walk, cells);
    for (Index i = 0; i < held.count; ++i) {
        PortWalk one = walk;
        one.port.name += '[' + std::to_string(i) + ']';
        one.vertex = "element " + std::to_string(i) + ", ";
        add_ports(held.element, one, cells);
        walk.next_cell = one.next_cell;
    }
}

Value Compiler::global_variable(Ref ref) {
    const Ref pointer_type = module_.global(ref).inst.type;
    const ir::Type pointer = module_.type(pointer_type);
    Value result;
    result.space = space_of(pointer_type);
    if (result.space == Space::Buffer || result.space == Space::Descriptors) return bound_variable(ref);
    if (result.space == Space::Shared) return shared_variable(ref);

    result.slot = code_.slots;
    const Cells own = fresh(pointer.element);
    if (pointer.storage == StorageClass::UniformConstant) {
        declare_ports(ref, pointer.storage, own);
    } else if (is_given(code_.stage, pointer.storage)) {
        declare_ports(ref, StorageClass::Input, own);
    } else {
        initial_values_.emplace_back(
            own, module_.global(ref).inst.count > 1 ? cells(module_.arg(ref, 1)) : Cells{});
    }
    if (is_result(pointer.storage)) declare_ports(ref, StorageClass::Output, own);
    return result;
}

Cells Compiler::compile_interpolation(Op op) {
    const Cells plain = load(args_[0]);
    const Cells operand = op == Op::GlslInterpolateAtCentroid ? Cells{} : arg(1);
    Cells result = fresh(view_->type(args_[0]).element);
    copy(result, plain);
    const bool is_plain = operand.empty() || (op == Op::GlslInterpolateAtSample &&
                                              module_.scalar(args_[1]) == 0U && is_replayed(module_));
    emit([=, pointer = arg(0)[0]](Machine& machine) {
        if (machine.batch == nullptr || !machine.batch->interpolate) {
            if (is_plain) return;
            throw Unsupported(
                "the executor has interpolateAtSample and interpolateAtOffset only in a script's draws");
        }
        const Cells& ports = machine.code.port_cells;
        machine.for_active([&](Index lane) {
            InterpolationPlace place{Position::Centroid};
            if (operand.size() == 1)
                place = {Position::Sample, static_cast<Index>(machine.get(operand[0], lane))};
            if (operand.size() == 2)
                place = {
                    Position::Center, 0, {machine.real(operand[0], lane), machine.real(operand[1], lane)}};
            const auto first = static_cast<std::size_t>(
                std::ranges::find(ports, machine.reg(pointer.slot)[lane], &Cell::slot) - ports.begin());
            for (std::size_t i = 0; i < result.size() && first + i < ports.size(); ++i) {
                const std::optional<std::uint64_t> bits = machine.batch->interpolate(first + i, lane, place);
                machine.set(result[i], lane, bits.value_or(0),
                            bits ? machine.poison(operand, lane) : machine.poison_here());
            }
        });
    });
    return result;
}

void Compiler::compile(const ir::EntryPoint& entry) {
    using spirv::ExecutionModel;
    code_.stage = static_cast<ExecutionModel>(entry.model);
    if (code_.stage == ExecutionModel::Kernel || code_.stage == ExecutionModel::TaskNV ||
        code_.stage == ExecutionModel::MeshNV)
        throw Unsupported("the executor has no stage " +
                          spirv::enumerant_name(spirv::Kind::ExecutionModel, entry.model));
    find_group_size(entry);
    frames_.resize(module_.functions.size());
    for (const Ref variable : entry.interface) {
        const StorageClass storage = module_.type(module_.global(variable).inst.type).storage;
        if (storage == StorageClass::Output ||
            (storage == StorageClass::Input && code_.stage == ExecutionModel::Fragment &&
             asks_for_samples(module_, shapes_.decorations, variable)))
            value(variable);
    }

    // A payload goes back to the caller whether the shader names it or not.
    for (Index i = 0; i < module_.global_count(); ++i) {
        if (module_.op(Ref::global(i)) != Op::Variable) continue;
        const StorageClass storage = module_.type(module_.global(Ref::global(i)).inst.type).storage;
        if (storage != StorageClass::Output && is_result(storage)) value(Ref::global(i));
    }

    // The start comes last, when the global variables are known.
    const auto start = std::make_shared<Index>();
    emit([start](Machine& machine) { machine.next_step = *start; });
    const Frame& main = frame_of(entry.function);
    lead_to(main.first_stretch);
    for (std::size_t i = 0; i < wanted_.size(); ++i) compile_function(module_.function(wanted_[i]));
    *start = static_cast<Index>(code_.steps.size());
    site_ = 0;
    emit([variables = initial_values_, first = *main.first_step,
          stretch = main.first_stretch](Machine& machine) {
        machine.outcome.reached[stretch] = true;
        for (const auto& [own, initial] : variables) {
            for (std::size_t i = 0; i < own.size(); ++i) {
                initial.empty() ? machine.fill(own[i], 0, machine.poison_here())
                                : machine.copy(own[i], initial[i]);
            }
        }
        machine.returns.push_back(machine.next_step);
        machine.next_step = first;
    });
}

}  // namespace whittle::exec
