// glslang gives each structured buffer a counter, and passes it to functions beside the buffer.
#include "ir/decorations.hpp"
#include "passes/legalize/steps.hpp"
#include "spirv/editor.hpp"
#include "spirv/operands.hpp"

namespace whittle::passes {

using namespace ir;
using spirv::Id;

namespace {

/// Takes out of `ids` those that code or a decoration's operand refers to.
void keep_unused(const spirv::Binary& binary, std::set<Id>& ids) {
    if (ids.empty()) return;
    for (const spirv::Instruction inst : binary) {
        if (inst.op == Op::Name || inst.op == Op::Decorate || inst.op == Op::EntryPoint) continue;
        for (const Id id : spirv::possible_ids(inst)) ids.erase(id);
    }
}

}  // namespace

spirv::Words with_all_counters_passed(const spirv::Binary& binary) {
    std::map<Id, spirv::Words> parameters;  // by function
    std::set<Id> unused;
    Id function = 0;
    for (const spirv::Instruction inst : binary) {
        if (inst.op == Op::Function) function = inst.word(2);
        if (inst.op != Op::FunctionParameter) continue;
        parameters[function].push_back(inst.word(2));
        unused.insert(inst.word(2));
    }
    keep_unused(binary, unused);
    spirv::Editor editor(binary);
    for (const spirv::Instruction inst : binary) {
        if (inst.op != Op::FunctionCall || inst.words.size() != 5) continue;
        const spirv::Words& wanted = parameters[inst.word(3)];
        if (wanted.size() == 2 && unused.contains(wanted[1]))
            spirv::emit(editor.replace(inst), Op::FunctionCall, inst.words.subspan(1), inst.word(4));
    }
    return editor.write();
}

void lay_out_counters(Module& module) {
    for (Index i = 0; i < module.global_count(); ++i) {
        if (module.op(Ref::global(i)) != Op::Variable) continue;
        const Type pointer = module.type(module.global(Ref::global(i)).inst.type);
        const Ref ref = pointer.element;
        if ((pointer.storage != StorageClass::Uniform && pointer.storage != StorageClass::StorageBuffer) ||
            module.op(ref) != Op::TypeStruct || module.type(ref).count != 1 ||
            module.type(module.arg(ref, 0)).kind != TypeKind::Int ||
            Decorations(module).find(ref, spirv::Decoration::Offset, 0))
            continue;
        const auto first = static_cast<Index>(module.words.size());
        module.words.insert(module.words.end(),
                            {0, static_cast<std::uint32_t>(spirv::Decoration::Offset), 0});
        module.annotations.push_back({Op::MemberDecorate, ref, {first, first + 3}, {}});
    }
}

spirv::Words without_unused_counters(spirv::WordSpan words) {
    spirv::Editor editor(words);
    std::set<Id> unused;
    for (const spirv::Instruction& variable : editor.declared().variables) {
        if (editor.declared().name(spirv::Subject{variable.word(2)}).ends_with("@count"))
            unused.insert(variable.word(2));
    }
    keep_unused(editor.binary(), unused);
    for (const Id id : unused) editor.remove(id);
    return editor.write();
}

}  // namespace whittle::passes
