#include "coverage/patch.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

constexpr std::string_view kGlsl = "GLSL.std.450";

void append_named(Words& out, Op op, Words operands, std::string_view text) {
    spirv::append_string(operands, text);
    spirv::append_instruction(out, op, operands);
}

/// The parts of a module, in their order.
enum class Part : std::uint8_t {
    Capabilities,
    Extensions,
    Imports,
    Modes,
    Names,
    Log,
    Annotations,
    Globals,
    Code
};

Part part_of(const Instruction& inst) {
    switch (inst.op) {
    case Op::Capability: return Part::Capabilities;
    case Op::Extension: return Part::Extensions;
    case Op::ExtInstImport: return Part::Imports;
    case Op::Name:
    case Op::MemberName: return Part::Names;
    case Op::ModuleProcessed: return Part::Log;
    case Op::Line:
    case Op::NoLine: return Part::Globals;
    case Op::Function: return Part::Code;
    default: break;
    }
    const spirv::OpClass group = spirv::info(inst.op).group;
    if (group == spirv::OpClass::ModeSetting || group == spirv::OpClass::Debug) return Part::Modes;
    return group == spirv::OpClass::Annotation ? Part::Annotations : Part::Globals;
}

}  // namespace

spirv::WordSpan interface_of(const Instruction& entry_point) {
    return entry_point.words.subspan(3 + spirv::string_words(entry_point.string(3)));
}

bool derives_pointer(const Instruction& inst) {
    return inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain || inst.op == Op::CopyObject;
}

Patch::Patch(const spirv::Binary& module) : binary_(module), declared_(module), next_(module.bound()) {
    for (const Instruction inst : binary_) {
        if (first_.words.empty()) first_ = inst;
        if (inst.op == Op::Function) break;
        if (inst.op == Op::ExtInstImport && inst.string(2) == kGlsl) glsl_ = inst.word(1);
        // These may be declared only once.
        if (inst.op == Op::TypeVoid || inst.op == Op::TypeBool || inst.op == Op::TypeInt ||
            inst.op == Op::TypeFloat || inst.op == Op::TypeVector || inst.op == Op::TypeFunction) {
            const Id id = inst.word(1);
            known_[{inst.op, Words(inst.words.begin() + 2, inst.words.end())}] = id;
        }
    }
}

Id Patch::find(const Instruction& entry_point, BuiltIn which, StorageClass storage) const {
    const auto wanted = static_cast<std::uint32_t>(which);
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{definition(id).word(3)} != storage) continue;
        if (declared_.literal({id}, Decoration::BuiltIn) == wanted) return id;
        const Instruction& held = definition(pointee(id));
        for (std::uint32_t i = 0; held.op == Op::TypeStruct && i + 2 < held.words.size(); ++i) {
            if (declared_.literal({held.word(1), i}, Decoration::BuiltIn) == wanted)
                refuse(spirv::enumerant_name(spirv::Kind::BuiltIn, wanted) + " is a member of a struct");
        }
    }
    return 0;
}

Op Patch::operation(const Instruction& inst) const {
    if (inst.op != Op::ExtInst) return inst.op;
    const Instruction& set = definition(inst.word(3));
    return set.string(2) == kGlsl ? spirv::op_from_glsl(inst.word(4)) : inst.op;
}

void Patch::replace_word(const Instruction& inst, std::size_t index, std::uint32_t word) {
    Words& words = replace(inst);
    words.assign(inst.words.begin(), inst.words.end());
    words.at(index) = word;
}

void Patch::require(spirv::Capability capability) {
    for (const Instruction inst : binary_) {
        if (inst.op == Op::Capability && spirv::Capability{inst.word(1)} == capability) return;
    }
    if (known_.emplace(std::pair(Op::Capability, Words{static_cast<Id>(capability)}), 0).second)
        spirv::emit(capabilities_, Op::Capability, capability);
}

void Patch::require(std::string_view extension) {
    for (const Instruction inst : binary_) {
        if (inst.op == Op::Extension && inst.string(1) == extension) return;
    }
    append_named(extensions_, Op::Extension, {}, extension);
}

Id Patch::intern(Op op, const Words& operands) {
    const auto [found, is_new] = known_.try_emplace({op, operands}, next_);
    if (!is_new) return found->second;
    Words all = operands;
    all.insert(all.begin() + (spirv::info(op).has_type ? 1 : 0), next_);
    spirv::append_instruction(globals_, op, all);
    return next_++;
}

Id Patch::spec_constant(std::uint32_t spec_id, Id of, std::uint32_t bits, std::string_view name) {
    for (const Instruction& other : declared_.spec_constants) {
        if (declared_.literal({other.word(2)}, Decoration::SpecId) == spec_id)
            refuse_use(
                binary_, other.word(2),
                "it needs the specialization id " + std::to_string(spec_id) + ", which the shader has");
    }
    const Id id = make(globals_, Op::SpecConstant, of, bits);
    spirv::emit(annotations_, Op::Decorate, id, Decoration::SpecId, spec_id);
    append_named(names_, Op::Name, {id}, name);
    return id;
}

Id Patch::glsl() {
    if (glsl_ == 0) append_named(imports_, Op::ExtInstImport, {glsl_ = fresh()}, kGlsl);
    return glsl_;
}

void Patch::begin_wrapper(const Instruction& entry_point) {
    entry_ = entry_point;
    const Id nothing = type(Op::TypeVoid);
    wrapper_ = make(code_, Op::Function, nothing, 0, type(Op::TypeFunction, nothing));
    spirv::emit(code_, Op::Label, fresh());
}

void Patch::call_wrapped() { make(code_, Op::FunctionCall, type(Op::TypeVoid), entry_.word(2)); }

Id Patch::built_in(BuiltIn which, StorageClass storage, Id of) {
    const Id variable = make(globals_, Op::Variable, type(Op::TypePointer, storage, of), storage);
    spirv::emit(annotations_, Op::Decorate, variable, Decoration::BuiltIn, which);
    if (which == BuiltIn::SampleMask && storage == StorageClass::Input)
        spirv::emit(annotations_, Op::Decorate, variable, Decoration::Flat);
    interface_.push_back(variable);
    return variable;
}

Id Patch::private_variable(Id of) {
    const Id variable =
        make(globals_, Op::Variable, type(Op::TypePointer, StorageClass::Private, of), StorageClass::Private);
    if (binary_.version() >= spirv::version_word(1, 4)) interface_.push_back(variable);
    return variable;
}

void Patch::make_private(Id variable) {
    for (const spirv::Decorated& decorated : declared_.decorations({variable})) {
        if (decorated.inst.word(1) != variable) refuse("an input is decorated through a group");
        if (decorated.kind() != Decoration::RelaxedPrecision) replace(decorated.inst);
    }
    Words& words = replace(definition(variable));
    const Id pointer = private_[variable] = fresh();
    spirv::emit(words, Op::TypePointer, pointer, StorageClass::Private, pointee(variable));
    spirv::emit(words, Op::Variable, pointer, variable, StorageClass::Private);
}

void Patch::retarget_pointers() {
    for (const Instruction inst : binary_) {
        if (!derives_pointer(inst) || !private_.contains(inst.word(3))) continue;
        private_[inst.word(2)] = inst.op == Op::CopyObject ? private_[inst.word(3)]
                                                           : type(Op::TypePointer, StorageClass::Private,
                                                                  definition(inst.word(1)).word(3));
        replace_word(inst, 1, private_[inst.word(2)]);
    }
}

void Patch::end_wrapper() {
    spirv::append_instruction(code_, Op::Return, {});
    spirv::append_instruction(code_, Op::FunctionEnd, {});
    Words operands{entry_.word(1), wrapper_};
    spirv::append_string(operands, entry_.string(3));
    for (const Id id : interface_of(entry_)) {
        if (!private_.contains(id) || binary_.version() >= spirv::version_word(1, 4)) operands.push_back(id);
    }
    operands.insert(operands.end(), interface_.begin(), interface_.end());
    spirv::append_instruction(replace(entry_), Op::EntryPoint, operands);
    if (const auto modes = declared_.modes.find(entry_.word(2)); modes != declared_.modes.end()) {
        for (const Instruction& mode : modes->second) replace_word(mode, 1, wrapper_);
    }
}

Words Patch::write() {
    retarget_pointers();
    if (wrapper_ != 0) end_wrapper();
    // By Part: what goes at its end.
    const Words none;
    const Words* const additions[] = {&capabilities_, &extensions_,  &imports_, &records_, &names_,
                                      &none,          &annotations_, &globals_, &code_};
    Words out(binary_.words().begin(), binary_.words().begin() + spirv::kHeaderWords);
    out[3] = next_;
    std::size_t done = 0;
    const auto end_parts = [&](std::size_t until) {
        for (; done < until; ++done) out.insert(out.end(), additions[done]->begin(), additions[done]->end());
    };
    for (const Instruction inst : binary_) {
        end_parts(static_cast<std::size_t>(part_of(inst)));
        const auto found = replacements_.find(inst.offset);
        const spirv::WordSpan words = found != replacements_.end() ? found->second : inst.words;
        out.insert(out.end(), words.begin(), words.end());
    }
    end_parts(std::size(additions));
    return out;
}

}  // namespace whittle::coverage
