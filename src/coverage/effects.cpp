// What an invocation does beside setting its outputs.
#include "coverage/emulate.hpp"
#include "coverage/replay.hpp"

namespace whittle::coverage {

bool writes_memory(const spirv::Binary& module) {
    std::set<Id> shared;  // the types and the pointers that lead outside the invocation
    for (const Instruction inst : module) {
        const spirv::OpInfo& info = spirv::info(inst.op);
        if (inst.op == Op::TypePointer || std::string_view(info.name) == "TypeUntypedPointerKHR") {
            const StorageClass storage{inst.word(2)};
            if (storage != StorageClass::Function && storage != StorageClass::Private &&
                storage != StorageClass::Input && storage != StorageClass::Output &&
                storage != StorageClass::Workgroup)
                shared.insert(inst.word(1));
        }
        if (info.has_type && shared.contains(inst.word(1))) shared.insert(inst.word(2));
        const bool stores =
            inst.op == Op::Store || inst.op == Op::CopyMemory || inst.op == Op::CopyMemorySized;
        // Modf and Frexp store through their last operand.
        const bool splits = inst.op == Op::ExtInst && inst.words.size() == 7 &&
                            (inst.word(4) == spirv::info(Op::GlslModf).opcode ||
                             inst.word(4) == spirv::info(Op::GlslFrexp).opcode);
        if ((stores && shared.contains(inst.word(1))) || (splits && shared.contains(inst.word(6))) ||
            inst.op == Op::ImageWrite || (info.group == spirv::OpClass::Atomic && inst.op != Op::AtomicLoad))
            return true;
    }
    return false;
}

bool tells_helpers_apart(const spirv::Binary& module) {
    for (const Instruction inst : module) {
        if (inst.op == Op::IsHelperInvocationEXT ||
            spirv::built_in_word(inst, BuiltIn::HelperInvocation) != 0)
            return true;
    }
    return writes_memory(module);
}

}  // namespace whittle::coverage
