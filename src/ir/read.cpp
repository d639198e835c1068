// Reads all that stands outside functions.
#include "ir/read.hpp"

#include "ir/fold.hpp"
#include "ir/read_context.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <set>

namespace whittle::ir {
namespace {

using spirv::BuiltIn;
using spirv::Capability;
using spirv::Decoration;
using spirv::Instruction;
using spirv::OpClass;

constexpr std::uint32_t kLastCoreOpcode = 4095;

/// Built-ins that can change while an invocation runs, even where nothing marks them Volatile.
bool can_change(BuiltIn built_in, bool traces_rays) {
    switch (built_in) {
    case BuiltIn::HelperInvocation:
    case BuiltIn::RayTmaxKHR:
    case BuiltIn::HitTNV:
    case BuiltIn::SMIDNV:
    case BuiltIn::WarpIDNV: return true;
    case BuiltIn::SubgroupSize:
    case BuiltIn::SubgroupLocalInvocationId:
    case BuiltIn::SubgroupEqMask:
    case BuiltIn::SubgroupGeMask:
    case BuiltIn::SubgroupGtMask:
    case BuiltIn::SubgroupLeMask:
    case BuiltIn::SubgroupLtMask: return traces_rays;
    default:
        return spirv::find_enumerant(spirv::Kind::BuiltIn, static_cast<std::uint32_t>(built_in)) == nullptr;
    }
}

Op with_default_value(Op op) {
    switch (op) {
    case Op::SpecConstantTrue: return Op::ConstantTrue;
    case Op::SpecConstantFalse: return Op::ConstantFalse;
    case Op::SpecConstant: return Op::Constant;
    default: return op;
    }
}

class ModuleReader {
public:
    ModuleReader(const spirv::Binary& binary, Module& module, const ReadOptions& options)
        : context_(binary, module, options), module_(module) {}

    void read() {
        const spirv::Binary& binary = context_.binary;
        module_.version = binary.version();
        module_.generator = binary.generator();
        module_.assumes_in_bounds = context_.options.assumes_in_bounds;
        reserve();
        for (auto at = binary.begin(); at != binary.end();) {
            const Instruction inst = *at;
            if (inst.op != Op::Function) {
                read_outside_functions(inst);
                ++at;
                continue;
            }
            if (!is_late_) begin_functions(at);
            at = read_function(context_, at);
        }
        resolve_forward_references();
        finish_annotations();
    }

private:
    struct Forward {
        Instruction inst;
        Ref user;
        Index operand;
        Index id;
    };

    void reserve() {
        constexpr std::size_t kLaterGlobals = 32;
        std::size_t annotations = 0;
        std::size_t words = 0;
        std::size_t globals = 0;
        for (const Instruction inst : context_.binary) {
            if (inst.op == Op::Function) break;
            const bool is_global = spirv::info(inst.op).has_result;
            ++(is_global ? globals : annotations);
            if (!is_global) words += inst.words.size();
        }
        module_.annotations.reserve(annotations + 2);
        module_.words.reserve(words);
        module_.reserve_globals(globals + kLaterGlobals);
    }

    bool has(Capability capability) const {
        return std::find(capabilities_.begin(), capabilities_.end(), capability) != capabilities_.end();
    }

    void read_outside_functions(const Instruction& inst) {
        spirv::mark_id_operands(inst, context_.is_id);
        switch (inst.op) {
        case Op::Nop:
        case Op::Line:
        case Op::NoLine:
        case Op::DecorationGroup: return;
        case Op::Capability:
            capabilities_.push_back(static_cast<Capability>(inst.word(1)));
            if (capabilities_.back() == Capability::Kernel)
                throw Unsupported("it is an OpenCL kernel, not a shader");
            module_.has_ordered_memory |= capabilities_.back() == Capability::VulkanMemoryModel;
            annotate(inst, 1);
            return;
        case Op::MemoryModel: has_memory_model_ = true; [[fallthrough]];
        case Op::Extension:
        case Op::Source:
        case Op::SourceContinued:
        case Op::SourceExtension:
        case Op::SamplerImageAddressingModeNV:
        case Op::ModuleProcessed: annotate(inst, 1); return;
        case Op::EntryPoint: entry_points_.push_back(inst); return;
        case Op::GroupDecorate:
        case Op::GroupMemberDecorate: return apply_group(inst);
        case Op::String:
        case Op::ExtInstImport: return read_text(inst);
        case Op::ExecutionMode:
        case Op::ExecutionModeId:
        case Op::Name:
        case Op::MemberName: return read_annotation(inst);
        default:
            return spirv::info(inst.op).group == OpClass::Annotation ? read_annotation(inst)
                                                                     : read_global(inst);
        }
    }

    Range keep_words(spirv::WordSpan words) {
        const auto first = static_cast<Index>(module_.words.size());
        module_.words.insert(module_.words.end(), words.begin(), words.end());
        return {first, static_cast<Index>(module_.words.size())};
    }

    /// Keeps the words of `inst` from `first` on.
    Index annotate(const Instruction& inst, Index first) {
        Annotation annotation{inst.op, {}, keep_words(inst.words.subspan(first)), {}};
        for (Index i = first; i < inst.words.size(); ++i) {
            if (context_.is_id[i] == 0) continue;
            const Index at = annotation.words.first + i - first;
            annotation.ids = {annotation.ids.empty() ? at : annotation.ids.first, at + 1};
        }
        const auto index = static_cast<Index>(module_.annotations.size());
        if (!annotation.ids.empty()) with_ids_.emplace_back(inst, index);
        module_.annotations.push_back(annotation);
        return index;
    }

    std::optional<Decoration> decoration_of(const Annotation& annotation) const {
        if (annotation.op != Op::Decorate && annotation.op != Op::MemberDecorate) return std::nullopt;
        return static_cast<Decoration>(
            module_.words[annotation.words.first + (annotation.op == Op::Decorate ? 0 : 1)]);
    }

    void read_annotation(const Instruction& inst) {
        if (module_.global_count() > text_count_) inst.fail("stands after the first type");
        inst.word(2);
        const Index index = annotate(inst, 2);
        context_.attach(context_.checked(inst, inst.word(1)), index);
        const std::optional<Decoration> decoration = decoration_of(module_.annotations[index]);
        module_.has_ordered_memory |=
            decoration == Decoration::Volatile || decoration == Decoration::Coherent;
        module_.wants_exact_floats |= decoration == Decoration::Invariant;
        if (inst.op == Op::ExecutionMode || inst.op == Op::ExecutionModeId) {
            const auto mode = static_cast<spirv::ExecutionMode>(inst.word(2));
            module_.wants_exact_floats |= mode == spirv::ExecutionMode::SignedZeroInfNanPreserve ||
                                          mode == spirv::ExecutionMode::FPFastMathDefault;
            module_.has_ieee_floats &= mode != spirv::ExecutionMode::DenormFlushToZero &&
                                       mode != spirv::ExecutionMode::RoundingModeRTZ;
        }
    }

    /// Gives each target its own copy of the group's decorations.
    void apply_group(const Instruction& inst) {
        std::vector<Annotation> group;
        context_.for_each_annotation(context_.checked(inst, inst.word(1)), [&](Index index) {
            const Annotation& annotation = module_.annotations[index];
            if (annotation.op == Op::Decorate || annotation.op == Op::DecorateString) {
                group.push_back(annotation);
            } else if (annotation.op != Op::Name) {
                throw Unsupported("a decoration group holds a decoration with ids");
            }
        });
        const bool to_members = inst.op == Op::GroupMemberDecorate;
        if (module_.annotations.size() + group.size() * inst.words.size() >
            16 * context_.binary.words().size()) {
            throw Unsupported("its decoration groups are too large");
        }
        for (std::size_t i = 2; i < inst.words.size(); i += to_members ? 2 : 1) {
            for (Annotation copy : group) {
                if (to_members) {
                    spirv::Words words{inst.word(i + 1)};
                    for (const Index at : copy.words) words.push_back(module_.words[at]);
                    copy.op = copy.op == Op::Decorate ? Op::MemberDecorate : Op::MemberDecorateString;
                    copy.words = keep_words(words);
                }
                module_.annotations.push_back(copy);
                context_.attach(context_.checked(inst, inst.word(i)),
                                static_cast<Index>(module_.annotations.size() - 1));
            }
        }
    }

    void read_text(const Instruction& inst) {
        const Ref ref = module_.add(inst.op, {}, {}, annotate(inst, 2));
        module_.annotations.back().target = ref;
        context_.define(inst, inst.word(1), ref);
        ++text_count_;
        if (inst.op == Op::String) return;

        const std::string_view name = inst.string(2);
        InstructionSet set = InstructionSet::Opaque;
        if (name == "GLSL.std.450") {
            set = InstructionSet::Glsl;
            module_.glsl_set = ref;
        } else if (name.starts_with("NonSemantic.Shader.DebugInfo")) {
            set = InstructionSet::DebugInfo;
            module_.debug_set = ref;
        } else if (name == "OpenCL.DebugInfo.100" || name == "DebugInfo") {
            set = InstructionSet::Dropped;
        } else if (!name.starts_with("NonSemantic.") && !name.starts_with("SPV_AMD_") &&
                   !name.starts_with("TOSA.") && !name.starts_with("Arm.")) {
            throw Unsupported("the extended instruction set " + std::string(name) + " is unknown");
        }
        context_.sets.emplace_back(ref, set);
    }

    /// Whether a constant has a decoration that sets it apart from an equal one.
    bool is_decorated(Index id) const {
        bool decorated = false;
        context_.for_each_annotation(id, [&](Index index) {
            const Annotation& annotation = module_.annotations[index];
            decorated |=
                annotation.op != Op::Name && decoration_of(annotation) != Decoration::RelaxedPrecision;
        });
        return decorated;
    }

    /// Brings a constant into the IR's one form for it. Returns the constant instead, if it can be had at
    /// once.
    Ref normalize_constant(const Instruction& inst, Node& node, std::uint64_t& bits) {
        const Type type = module_.type(node.type);
        const bool takes_defaults = context_.options.is_literal && !context_.options.keeps_specialization;
        const Op op = takes_defaults ? with_default_value(inst.op) : inst.op;
        switch (op) {
        case Op::ConstantTrue:
        case Op::ConstantFalse:
            if (type.kind != TypeKind::Bool) inst.fail("has a type that is not boolean");
            bits = op == Op::ConstantTrue ? 1 : 0;
            node.op = Op::Constant;
            return {};
        case Op::Constant: {
            const Op kind = module_.op(node.type);
            if (kind != Op::TypeInt && kind != Op::TypeFloat) inst.fail("has a type that is not a number");
            const std::uint32_t width = module_.word(module_.arg(node.type, 0));
            if (width == 0 || width > 64)
                throw Unsupported("it has a constant of " + std::to_string(width) + " bits");
            bits = (inst.word(3) | (width > 32 ? std::uint64_t{inst.word(4)} << 32 : 0)) & lane_mask(width);
            node = {op, node.type, {}, {}};
            return {};
        }
        case Op::ConstantNull:
            return type.lanes() != 0 && !type.is_storage_only ? module_.zero(node.type) : Ref();
        case Op::SpecConstantComposite:
            if (std::all_of(node.args.begin(), node.args.end(),
                            [&](Ref arg) { return module_.is_constant(arg); })) {
                node.op = Op::ConstantComposite;
            }
            return {};
        case Op::SpecConstantOp:
            return fold(module_, {spirv::op_from_opcode(inst.word(3)), node.type, node.args.subspan(1), {}});
        default: return {};
        }
    }

    void read_global(const Instruction& inst) {
        const spirv::OpInfo& info = spirv::info(inst.op);
        if (info.opcode > kLastCoreOpcode && std::string_view(info.name).ends_with("INTEL"))
            throw Unsupported(inst.name() + " is not supported");
        if (inst.op == Op::ExtInst && context_.set_of(inst) == InstructionSet::Dropped) return;
        if (inst.op != Op::Variable &&
            (traits(inst.op).effect != Effect::Writes || traits(inst.op).is_terminator ||
             inst.op == Op::Label || inst.op == Op::FunctionEnd)) {
            inst.fail("stands outside a function");
        }
        const Index first = 1U + (info.has_type ? 1U : 0U) + (info.has_result ? 1U : 0U);
        const Index id = info.has_result ? context_.checked(inst, inst.word(first - 1)) : 0;
        const bool is_type =
            info.has_result && !info.has_type && std::string_view(info.name).starts_with("Type");
        const bool is_constant = info.group == OpClass::ConstantCreation || inst.op == Op::Undef;

        const std::size_t forwards = forwards_.size();
        Refs args;
        for (Index i = first; i < inst.words.size(); ++i) {
            const std::uint32_t word = inst.words[i];
            if (context_.is_id[i] == 0) {
                args.push_back(inst.op == Op::Constant ? Ref::literal(0) : module_.literal(word));
            } else if (!is_constant && inst.op != Op::Variable &&
                       !context_.values[context_.checked(inst, word)]) {
                forwards_.push_back({inst, Ref::global(module_.global_count()), i - first, word});
                args.push_back({});
            } else {
                args.push_back(context_.value(inst, word));
            }
        }

        Node node{inst.op, info.has_type ? context_.result_type(inst) : Ref(), args, {}};
        std::uint64_t bits = 0;
        if (is_constant && !info.has_type) throw Unsupported(inst.name() + " is not supported");
        if (is_constant) {
            const Ref known = normalize_constant(inst, node, bits);
            const bool is_plain = node.op == Op::Constant || node.op == Op::ConstantComposite ||
                                  node.op == Op::ConstantNull || node.op == Op::Undef;
            if (!is_decorated(id) && (known || is_plain)) {
                return context_.define(inst, id,
                                       known ? known : module_.intern(node.op, node.type, node.args, bits));
            }
        }
        // Equal constants have become one, which can make types equal that SPIR-V allows only once.
        const bool must_be_unique = is_type && inst.op != Op::TypeStruct && inst.op != Op::TypeArray &&
                                    inst.op != Op::TypeRuntimeArray && inst.op != Op::TypePointer &&
                                    forwards == forwards_.size() && !is_decorated(id);
        const Ref ref = must_be_unique ? module_.intern(node.op, {}, node.args)
                                       : module_.add(node.op, node.type, node.args, bits);
        if (module_.type(ref).kind != TypeKind::None) return context_.define(inst, id, ref);
        Global& global = module_.global(ref);
        global.is_late = is_late_ && !is_type && !is_constant;
        global.is_kept = !is_type && !is_constant && inst.op != Op::TypeForwardPointer;
        if (inst.op == Op::Variable) {
            const Type pointer = module_.type(node.type);
            if (pointer.kind != TypeKind::Pointer) inst.fail("has a type that is not a pointer");
            global.is_restrict = restrict_blocks_.contains(pointer.element.bits());
            global.is_kept =
                pointer.storage != StorageClass::Private && pointer.storage != StorageClass::Workgroup;
        }
        if (id == 0) return;
        context_.define(inst, id, ref);
        if (is_type) {
            describe(ref, id);
            if (forwards == forwards_.size() && !is_decorated(id)) module_.offer(ref);
        }
        decorate(ref, id);
    }

    void describe(Ref ref, Index id) {
        Type& type = module_.describe_type(ref);
        if (type.kind == TypeKind::Int && type.width < 32) {
            type.is_storage_only = !has(type.width == 8 ? Capability::Int8 : Capability::Int16);
        } else if (type.kind == TypeKind::Float && type.width == 16) {
            type.is_storage_only = !has(Capability::Float16);
        }
        type.is_plain &= !type.is_storage_only;
        std::set<std::uint32_t> restrict_members;
        context_.for_each_annotation(id, [&](Index index) {
            const std::optional<Decoration> decoration = decoration_of(module_.annotations[index]);
            if (decoration == Decoration::Restrict)
                restrict_members.insert(module_.words[module_.annotations[index].words.first]);
            type.is_ordered |= decoration == Decoration::Volatile || decoration == Decoration::Coherent;
            type.is_buffer_block |= decoration == Decoration::BufferBlock;
        });
        // Older producers say of each member of a block what newer ones say of its variable.
        if (type.kind == TypeKind::Struct && restrict_members.size() == type.count)
            restrict_blocks_.insert(ref.bits());
    }

    void decorate(Ref ref, Index id) {
        Global& global = module_.global(ref);
        context_.for_each_annotation(id, [&](Index index) {
            Annotation& annotation = module_.annotations[index];
            annotation.target = ref;
            if (annotation.op != Op::Decorate) return;
            switch (*decoration_of(annotation)) {
            case Decoration::BuiltIn:
                global.is_ordered |=
                    can_change(static_cast<BuiltIn>(module_.words[annotation.words.last - 1]),
                               has(Capability::RayTracingKHR) || has(Capability::RayTracingNV));
                [[fallthrough]];
            case Decoration::SpecId:
            case Decoration::LinkageAttributes: global.is_kept = true; break;
            case Decoration::Volatile: global.is_volatile = true; [[fallthrough]];
            case Decoration::Coherent: global.is_ordered = true; break;
            case Decoration::Restrict: global.is_restrict = true; break;
            case Decoration::Aliased:
                global.is_aliased = true;
                module_.images_can_change |=
                    module_.type(global.inst.type).storage == StorageClass::UniformConstant;
                break;
            default: break;
            }
        });
    }

    /// Declares every function, so that a call can come before its callee.
    void begin_functions(spirv::Binary::Iterator at) {
        is_late_ = true;
        module_.fast_math = context_.options.fast_math && !module_.wants_exact_floats;
        for (; at != context_.binary.end(); ++at) {
            const Instruction inst = *at;
            module_.images_can_change |= inst.op == Op::ImageWrite || inst.op == Op::ImageTexelPointer ||
                                         inst.op == Op::BeginInvocationInterlockEXT;
            if (inst.op != Op::Function) continue;
            const Refs args{module_.literal(inst.word(3)), context_.value(inst, inst.word(4))};
            if (module_.op(args[1]) != Op::TypeFunction) inst.fail("has a function type that is not one");
            const Ref ref =
                module_.add(Op::Function, context_.result_type(inst), args, module_.functions.size());
            context_.define(inst, inst.word(2), ref);
            decorate(ref, inst.word(2));
            module_.functions.emplace_back().self = ref;
            module_.functions.back().is_root = module_.global(ref).is_kept;
        }
        // Only pointer types are needed before the functions are read; what else is still missing comes after
        // them.
        std::erase_if(forwards_, [&](const Forward& forward) {
            const bool is_ready = static_cast<bool>(context_.values[forward.id]);
            if (is_ready) resolve(forward);
            return is_ready;
        });
    }

    Ref global_value(const Instruction& inst, std::uint32_t id) {
        const Ref value = context_.value(inst, id);
        if (module_.op(value) == Op::Function) module_.function(value).is_root = true;
        return value;
    }

    void resolve(const Forward& forward) {
        const Ref target = global_value(forward.inst, forward.id);
        module_.set_arg(forward.user, forward.operand, target);
        if (module_.type(forward.user).kind == TypeKind::None) return;
        if (module_.type(target).storage != StorageClass::PhysicalStorageBuffer) {
            forward.inst.fail("uses a type before its definition");
        }
        if (forward.inst.op != Op::TypeStruct) describe(forward.user, forward.inst.word(1));
    }

    void resolve_forward_references() {
        for (const Forward& forward : forwards_) resolve(forward);
        for (Index i = 0; i < module_.global_count(); ++i) {
            const Ref user = Ref::global(i);
            for (Index k = 0; k < module_.global(user).inst.count; ++k) {
                if (module_.op(module_.arg(user, k)) == Op::Function)
                    module_.function(module_.arg(user, k)).is_root = true;
            }
        }
    }

    void finish_annotations() {
        if (!has_memory_model_)
            throw Error("the module has no OpMemoryModel: it is truncated or not a shader");
        for (const auto& [inst, index] : with_ids_) {
            for (const Index at : module_.annotations[index].ids) {
                module_.words[at] = global_value(inst, module_.words[at]).bits();
            }
        }
        for (const Instruction& inst : entry_points_) {
            const std::size_t name_words = spirv::string_words(inst.string(3));
            EntryPoint entry{inst.word(1),
                             global_value(inst, inst.word(2)),
                             keep_words(inst.words.subspan(3, name_words)),
                             {}};
            if (module_.op(entry.function) != Op::Function)
                inst.fail("names something that is not a function");
            for (const std::uint32_t id : inst.words.subspan(3 + name_words)) {
                entry.interface.push_back(global_value(inst, id));
            }
            module_.entry_points.push_back(std::move(entry));
        }
    }

    ReadContext context_;
    Module& module_;
    bool is_late_ = false;
    bool has_memory_model_ = false;
    Index text_count_ = 0;
    std::vector<Capability> capabilities_;
    std::vector<Instruction> entry_points_;
    std::vector<std::pair<Instruction, Index>> with_ids_;
    std::vector<Forward> forwards_;
    std::set<std::uint32_t> restrict_blocks_;
};

}  // namespace

Module read(const spirv::Binary& binary, const ReadOptions& options) {
    Module module;
    ModuleReader(binary, module, options).read();
    return module;
}

}  // namespace whittle::ir
