#include "check/assumptions.hpp"

#include "spirv/emit.hpp"

namespace whittle::check {
namespace {

using spirv::Instruction;
using spirv::Op;
using spirv::Words;

/// Copies an instruction, unless it only declares or states an assumption.
void copy_without_extension(const Instruction& inst, Words& out) {
    if (inst.op == Op::AssumeTrueKHR) return;
    if (inst.op == Op::Capability && spirv::Capability{inst.word(1)} == spirv::Capability::ExpectAssumeKHR)
        return;
    if (inst.op == Op::Extension && inst.string(1) == "SPV_KHR_expect_assume") return;
    if (inst.op == Op::ExpectKHR) return emit(out, Op::CopyObject, inst.word(1), inst.word(2), inst.word(3));
    out.insert(out.end(), inst.words.begin(), inst.words.end());
}

}  // namespace

bool has_assumptions(spirv::WordSpan words) {
    for (const Instruction inst : spirv::Binary(words)) {
        if (inst.op == Op::AssumeTrueKHR) return true;
    }
    return false;
}

Words drop_assumptions(spirv::WordSpan words) {
    const spirv::Binary binary(words);
    Words out(words.begin(), words.begin() + spirv::kHeaderWords);
    for (const Instruction inst : binary) copy_without_extension(inst, out);
    return out;
}

Words watch_assumptions(spirv::WordSpan words, Slot flag) {
    using spirv::Decoration;
    const spirv::Binary binary(words);
    std::uint32_t next = binary.bound();
    const std::uint32_t block = next++, block_pointer = next++, word_pointer = next++, variable = next++;
    const std::uint32_t zero = next++, one = next++, scope = next++;
    const bool old_style = binary.version() < spirv::version_word(1, 3);
    const auto storage = old_style ? spirv::StorageClass::Uniform : spirv::StorageClass::StorageBuffer;
    std::uint32_t word_type = 0;
    spirv::Scope widest = spirv::Scope::Device;
    bool decorated = false;
    bool declared = false;

    Words out(words.begin(), words.begin() + spirv::kHeaderWords);
    for (const Instruction inst : binary) {
        if (inst.op == Op::MemoryModel && spirv::MemoryModel{inst.word(2)} == spirv::MemoryModel::Vulkan)
            widest = spirv::Scope::QueueFamily;
        if (inst.op == Op::TypeInt && inst.word(2) == 32 && inst.word(3) == 0) word_type = inst.word(1);
        if (!decorated && spirv::info(inst.op).group == spirv::OpClass::TypeDeclaration) {
            decorated = true;
            emit(out, Op::Decorate, block, old_style ? Decoration::BufferBlock : Decoration::Block);
            emit(out, Op::MemberDecorate, block, 0, Decoration::Offset, 0);
            emit(out, Op::Decorate, variable, Decoration::DescriptorSet, flag.set);
            emit(out, Op::Decorate, variable, Decoration::Binding, flag.binding);
        }
        if (!declared && inst.op == Op::Function) {
            declared = true;
            if (word_type == 0) {
                word_type = next++;
                emit(out, Op::TypeInt, word_type, 32, 0);
            }
            emit(out, Op::TypeStruct, block, word_type);
            emit(out, Op::TypePointer, block_pointer, storage, block);
            emit(out, Op::TypePointer, word_pointer, storage, word_type);
            emit(out, Op::Variable, block_pointer, variable, storage);
            emit(out, Op::Constant, word_type, zero, 0);
            emit(out, Op::Constant, word_type, one, 1);
            emit(out, Op::Constant, word_type, scope, widest);
        }
        if (inst.op == Op::AssumeTrueKHR) {
            const std::uint32_t pointer = next++, broken = next++;
            emit(out, Op::AccessChain, word_pointer, pointer, variable, zero);
            emit(out, Op::Select, word_type, broken, inst.word(1), zero, one);
            emit(out, Op::AtomicOr, word_type, next++, pointer, scope, zero, broken);
        }
        const std::size_t start = out.size();
        copy_without_extension(inst, out);
        if (inst.op == Op::EntryPoint && binary.version() >= spirv::version_word(1, 4)) {
            out[start] += 1U << 16;
            out.push_back(variable);
        }
    }
    out[3] = next;
    return out;
}

}  // namespace whittle::check
