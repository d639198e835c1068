// What an invocation does beside setting its outputs.
#include "coverage/emulate.hpp"
#include "coverage/replay.hpp"

namespace whittle::coverage {
namespace {

/// Images, tensors, and cooperative vectors and matrices. By name, since older grammars lack most of them.
bool writes_otherwise(Op op) {
    const std::string_view name = spirv::info(op).name;
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    return op != Op::Store && (has("Store") || has("Write") || has("Accumulate") || has("Scatter"));
}

}  // namespace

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
            writes_otherwise(inst.op) || (info.group == spirv::OpClass::Atomic && inst.op != Op::AtomicLoad))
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
