// Global variables: where each lives, and the arguments that bring the descriptors.
#include "amdgpu/lowering.hpp"

namespace whittle::amdgpu {

using spirv::Decoration;
using spirv::StorageClass;

namespace {

/// The scalar registers that a driver can fill before a wave starts.
constexpr unsigned kComputeUserRegisters = 16;
constexpr unsigned kFragmentUserRegisters = 32;
constexpr std::uint32_t kMostSharedBytes = 65536;
constexpr std::uint64_t kMostDescriptors = 1U << 20;
/// In place of a variable, for the one buffer that holds all uniforms outside a block.
constexpr std::uint32_t kLooseUniforms = 0;

bool holds_handle(const ir::Module& module, Ref type) {
    type = ir::innermost_type(module, type);
    for (Index i = 0; module.type(type).kind == TypeKind::Struct && i < module.type(type).count; ++i) {
        if (holds_handle(module, module.element_type(type, i))) return true;
    }
    return module.type(type).kind == TypeKind::Handle;
}

}  // namespace

/// In the order of their declarations.
std::vector<Ref> Lowering::used_variables(const ir::EntryPoint& entry) {
    std::vector<bool> is_used(module_.global_count());
    std::vector<Ref> functions{entry.function};
    for (std::size_t i = 0; i < functions.size(); ++i) {
        const ir::Function& function = module_.function(functions[i]);
        for (const Index index : function.all()) {
            for (const Ref operand : function.args(index)) {
                if (!operand.is_global() || is_used[operand.index()]) continue;
                is_used[operand.index()] = true;
                if (function[index].op == Op::FunctionCall && operand == function.args(index)[0])
                    functions.push_back(operand);
            }
        }
    }
    std::vector<Ref> variables;
    for (Index i = 0; i < is_used.size(); ++i) {
        if (is_used[i] && module_.op(Ref::global(i)) == Op::Variable) variables.push_back(Ref::global(i));
    }
    return variables;
}

void Lowering::add_descriptors(Ref variable) {
    const ir::Type pointer = module_.type(module_.global(variable).inst.type);
    const Ref held = ir::innermost_type(module_, pointer.element);
    const Op kind = module_.op(held);
    std::vector<Argument>& arguments = result_.arguments;
    Argument argument{"buffer", kBufferType, shapes_.decorations.name(variable)};
    if (argument.name.empty()) argument.name = shapes_.decorations.name(held);
    if (pointer.storage == StorageClass::UniformConstant && module_.type(held).kind != TypeKind::Handle) {
        if (holds_handle(module_, held)) unsupported("images or samplers within structs");
        if (arguments_.try_emplace(kLooseUniforms, arguments.size()).second)
            arguments.push_back({"uniforms", kBufferType});
        return;
    }
    arguments_[variable.bits()] = arguments.size();
    if (pointer.storage == StorageClass::PushConstant)
        return arguments.push_back({"push_constants", kBufferType, argument.name});

    argument.set_and_binding = {shapes_.decorations.find(variable, Decoration::DescriptorSet).value_or(0),
                                shapes_.decorations.find(variable, Decoration::Binding).value_or(0)};
    for (Ref type = pointer.element; type != held; type = module_.type(type).element) {
        const std::uint64_t count = std::uint64_t{argument.count.value_or(1)} * module_.type(type).count;
        if (count > kMostDescriptors) unsupported("an array of more than a million descriptors");
        argument.count = static_cast<std::uint32_t>(count);
    }
    const auto add = [&](const char* what, const char* type) {
        argument.kind = what;
        argument.type = type;
        arguments.push_back(argument);
    };
    if (kind == Op::TypeImage || kind == Op::TypeSampledImage) {
        const Ref image = kind == Op::TypeImage ? held : module_.arg(held, 0);
        if (static_cast<spirv::Dim>(module_.word(module_.arg(image, 1))) == spirv::Dim::Buffer)
            return add("texel_buffer", kBufferType);
        add("image", kImageType);
    }
    if (kind == Op::TypeSampler || kind == Op::TypeSampledImage) return add("sampler", kSamplerType);
    if (kind == Op::TypeStruct) return add("buffer", kBufferType);
    if (kind != Op::TypeImage) unsupported(kind);
}

Scalar Lowering::descriptor(std::size_t number, const Value& index) {
    const Argument& argument = result_.arguments[number];
    if (!argument.table_offset) return argument.parameter();
    const auto read = [&](const std::string& type, const Scalar& base, const Scalar& offset) {
        const Scalar at = code_.value(kTableType, "getelementptr inbounds i8, " + base.typed() + ", " +
                                                      code_.resize(offset, 64).typed());
        return code_.value(type, "load " + type + ", " + at.typed() + ", align 16, !invariant.load !{}");
    };
    Scalar table = std::ranges::find(result_.arguments, "table", &Argument::kind)->parameter();
    Scalar first = word(*argument.table_offset);
    if (argument.count == 0U) table = read(kTableType, table, std::exchange(first, word(0)));
    const Scalar place =
        index.offset ? apply(Op::IAdd, {index.offset, word(index.fixed)}) : word(index.fixed);
    return read(argument.type, table,
                apply(Op::IAdd, {first, apply(Op::IMul, {place, word(4 * argument.size())})}));
}

Value Lowering::new_variable(Ref type) {
    if (holds_handle(module_, type) || module_.type(type).kind == TypeKind::Pointer)
        unsupported("a variable that holds an image or a pointer");
    return {{}, Space::Memory, code_.allocate('[' + std::to_string(shapes_.slots(type)) + " x i32]")};
}

Value Lowering::constant_table(Ref variable) {
    std::string words;
    std::size_t count = 0;
    for (const Scalar& scalar : scalars(module_.arg(variable, 1))) {
        for (unsigned bit = 0; bit < scalar.width(); bit += 32)
            words += (count++ == 0 ? "" : ", ") +
                     word(static_cast<std::uint32_t>(scalar.bits.value_or(0) >> bit)).typed();
    }
    const std::string name = "@table" + std::to_string(variable.index());
    globals_text_ += name + " = private addrspace(4) constant [" + std::to_string(count) + " x i32] [" +
                     words + "], align 16\n";
    return {{}, Space::Memory, {kTableType, name}};
}

Value Lowering::global_variable(Ref variable) {
    const ir::Global global = module_.global(variable);
    const ir::Type pointer = module_.type(global.inst.type);
    const bool has_initializer = global.inst.count > 1;
    if (const auto found = arguments_.find(variable.bits()); found != arguments_.end()) {
        if (module_.type(pointer.element).kind != TypeKind::Struct) return {{}, Space::Descriptors};
        Value block{{}, Space::Buffer, descriptor(found->second)};
        block.has_layout = true;
        return block;
    }
    switch (pointer.storage) {
    case StorageClass::UniformConstant:
        if (has_initializer) unsupported("a uniform with an initializer");
        result_.uniforms.emplace_back(shapes_.decorations.name(variable), uniform_bytes_);
        return {{},
                Space::Buffer,
                descriptor(arguments_.at(kLooseUniforms)),
                {},
                std::exchange(uniform_bytes_, uniform_bytes_ + 4 * shapes_.slots(pointer.element))};
    case StorageClass::Workgroup: {
        if (has_initializer || shapes_.decorations.find(pointer.element, Decoration::Block))
            unsupported("shared memory with an initializer or an explicit layout");
        const std::uint32_t first =
            std::exchange(result_.shared_bytes, result_.shared_bytes + 4 * shapes_.slots(pointer.element));
        if (result_.shared_bytes > kMostSharedBytes) unsupported("more than 64 KiB of shared memory");
        return {{}, Space::Memory, {"ptr addrspace(3)", "@shared"}, {}, first};
    }
    case StorageClass::Private:
        if (has_initializer && global.is_read_only) return constant_table(variable);
        break;
    case StorageClass::Output: outputs_.push_back(variable); break;
    case StorageClass::Input: break;
    default:
        unsupported(
            "the storage class " +
            spirv::enumerant_name(spirv::Kind::StorageClass, static_cast<std::uint32_t>(pointer.storage)));
    }
    Value own = new_variable(pointer.element);
    Scalars first = has_initializer ? scalars(module_.arg(variable, 1)) : Scalars{};
    for (const Port& port : pointer.storage == StorageClass::Input ? ports_of(variable) : std::vector<Port>{})
        first.push_back(input(port));
    if (!first.empty()) store(own, pointer.element, first);
    return own;
}

void Lowering::declare_variables(const ir::EntryPoint& entry) {
    const std::vector<Ref> variables = used_variables(entry);
    for (const Ref variable : variables) {
        const StorageClass storage = module_.type(module_.global(variable).inst.type).storage;
        if (storage == StorageClass::UniformConstant || storage == StorageClass::Uniform ||
            storage == StorageClass::StorageBuffer || storage == StorageClass::PushConstant)
            add_descriptors(variable);
        counts_groups_ |= shapes_.decorations.built_in(variable) == spirv::BuiltIn::NumWorkgroups;
    }
    const unsigned room =
        result_.is_compute ? kComputeUserRegisters - (counts_groups_ ? 3 : 0) : kFragmentUserRegisters;
    user_registers_ = place_descriptors(result_.arguments, room, !options_.is_naive);
    for (const Ref variable : variables) {
        Value own = global_variable(variable);
        own.variable = variable;
        globals_[variable.bits()] = std::move(own);
    }
    if (result_.shared_bytes != 0)
        globals_text_ += "@shared = internal addrspace(3) global [" +
                         std::to_string(result_.shared_bytes / 4) + " x i32] undef, align 16\n";
}

}  // namespace whittle::amdgpu
