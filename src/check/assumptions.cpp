#include "check/assumptions.hpp"

#include "spirv/edit.hpp"
#include "spirv/editor.hpp"

namespace whittle::check {

using spirv::Id;
using spirv::Instruction;
using spirv::Op;
using spirv::Words;

bool has_assumptions(spirv::WordSpan words) {
    return !find_all(spirv::Binary(words), Op::AssumeTrueKHR).empty();
}

Words drop_assumptions(spirv::WordSpan words) {
    spirv::Editor editor(words);
    for (const Instruction& inst : find_all(editor.binary(), Op::ExpectKHR))
        emit(editor.replace(inst), Op::CopyObject, inst.word(1), inst.word(2), inst.word(3));
    return remove_assumptions(spirv::Binary(editor.write()));
}

Words watch_assumptions(spirv::WordSpan words, Slot flag) {
    spirv::Editor editor(words);
    const spirv::MemoryModel model{find_all(editor.binary(), Op::MemoryModel).at(0).word(2)};
    const auto widest =
        model == spirv::MemoryModel::Vulkan ? spirv::Scope::QueueFamily : spirv::Scope::Device;
    const Id word = editor.uint_type();
    const Id variable = editor.storage_buffer({flag.set, flag.binding}, word);
    const Id word_pointer = editor.type(Op::TypePointer, editor.buffer_storage(), word);
    const Id zero = editor.uint_constant(0);
    const Id one = editor.uint_constant(1);
    const Id scope = editor.uint_constant(static_cast<std::uint32_t>(widest));
    for (const Instruction& inst : find_all(editor.binary(), Op::AssumeTrueKHR)) {
        Words& code = editor.replace(inst);
        const Id pointer = editor.make(code, Op::AccessChain, word_pointer, variable, zero);
        const Id broken = editor.make(code, Op::Select, word, inst.word(1), zero, one);
        editor.make(code, Op::AtomicOr, word, pointer, scope, zero, broken);
    }
    return drop_assumptions(editor.write());
}

}  // namespace whittle::check
