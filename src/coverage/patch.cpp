#include "coverage/patch.hpp"

namespace whittle::coverage {

Id Patch::find(const Instruction& entry_point, BuiltIn which, StorageClass storage) const {
    const auto wanted = static_cast<std::uint32_t>(which);
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{definition(id).word(3)} != storage) continue;
        if (declared().literal({id}, Decoration::BuiltIn) == wanted) return id;
        const Instruction& held = definition(pointee(id));
        for (std::uint32_t i = 0; held.op == Op::TypeStruct && i + 2 < held.words.size(); ++i) {
            if (declared().literal({held.word(1), i}, Decoration::BuiltIn) == wanted)
                refuse(spirv::enumerant_name(spirv::Kind::BuiltIn, wanted) + " is a member of a struct");
        }
    }
    return 0;
}

Id Patch::spec_constant(std::uint32_t spec_id, Id of, std::uint32_t bits, std::string_view text) {
    for (const Instruction& other : declared().spec_constants) {
        if (declared().literal({other.word(2)}, Decoration::SpecId) == spec_id)
            refuse_use(
                binary(), other.word(2),
                "it needs the specialization id " + std::to_string(spec_id) + ", which the shader has");
    }
    const Id id = make(globals(), Op::SpecConstant, of, bits);
    decorate(id, Decoration::SpecId, spec_id);
    name(id, text);
    return id;
}

void Patch::begin_wrapper(const Instruction& entry_point) {
    const Id nothing = type(Op::TypeVoid);
    choose_entry(entry_point, make(code(), Op::Function, nothing, 0, type(Op::TypeFunction, nothing)));
    spirv::emit(code(), Op::Label, fresh());
}

void Patch::call_wrapped() { make(code(), Op::FunctionCall, type(Op::TypeVoid), entry().word(2)); }

Id Patch::built_in(BuiltIn which, StorageClass storage, Id of) {
    const Id id = variable(storage, of);
    decorate(id, Decoration::BuiltIn, which);
    if (which == BuiltIn::SampleMask && storage == StorageClass::Input) decorate(id, Decoration::Flat);
    return id;
}

void Patch::make_private(Id variable) {
    for (const spirv::Decorated& decorated : declared().decorations({variable})) {
        if (decorated.inst.word(1) != variable) refuse("an input is decorated through a group");
        if (decorated.kind() != Decoration::RelaxedPrecision) replace(decorated.inst);
    }
    if (binary().version() < spirv::version_word(1, 4)) unlist(variable);
    Words& words = replace(definition(variable));
    const Id pointer = private_[variable] = fresh();
    spirv::emit(words, Op::TypePointer, pointer, StorageClass::Private, pointee(variable));
    spirv::emit(words, Op::Variable, pointer, variable, StorageClass::Private);
}

void Patch::retarget_pointers() {
    for (const Instruction inst : binary()) {
        if (!derives_pointer(inst) || !private_.contains(inst.word(3))) continue;
        private_[inst.word(2)] = inst.op == Op::CopyObject ? private_[inst.word(3)]
                                                           : type(Op::TypePointer, StorageClass::Private,
                                                                  definition(inst.word(1)).word(3));
        replace_word(inst, 1, private_[inst.word(2)]);
    }
}

Words Patch::finish() {
    retarget_pointers();
    if (!code().empty()) {
        spirv::append_instruction(code(), Op::Return, {});
        spirv::append_instruction(code(), Op::FunctionEnd, {});
    }
    return write();
}

}  // namespace whittle::coverage
