#include "mutate/mutation.hpp"
#include "spirv/editor.hpp"

#include <set>

namespace whittle::mutate {

using namespace spirv;

Words make_mutant(WordSpan module, const Mutation& mutation) {
    constexpr int kSpareIds = 4;  // a mutation needs no more
    Editor editor(module);
    for (int i = 0; i < kSpareIds; ++i) editor.fresh();
    editor.globals() = mutation.declarations;
    editor.replace(*editor.binary().at(mutation.offset)) = mutation.replacement;
    return editor.write();
}

Words with_tripwire(WordSpan module, std::uint32_t block) {
    Editor editor(module);
    const Id nothing = editor.type(Op::TypeVoid);
    const Id trap =
        editor.make(editor.code(), Op::Function, nothing, 0, editor.type(Op::TypeFunction, nothing));
    // A call leaves the blocks as they are.
    editor.make(editor.before(*editor.binary().at(block)), Op::FunctionCall, nothing, trap);
    emit(editor.code(), Op::Label, editor.fresh());
    emit(editor.code(), Op::Unreachable);
    emit(editor.code(), Op::FunctionEnd);
    return editor.write();
}

std::vector<std::uint32_t> entry_blocks(WordSpan module) {
    std::set<std::uint32_t> entries;
    std::vector<std::uint32_t> blocks;
    bool is_wanted = false;
    for (const Instruction inst : Binary(module)) {
        if (inst.op == Op::EntryPoint) entries.insert(inst.word(2));
        if (inst.op == Op::Function) is_wanted = entries.contains(inst.word(2));
        if (!is_wanted || opens_block(inst)) continue;
        blocks.push_back(inst.offset);
        is_wanted = false;
    }
    return blocks;
}

bool opens_block(const Instruction& inst) {
    return inst.op == Op::Function || inst.op == Op::FunctionParameter || inst.op == Op::Label ||
           inst.op == Op::Phi || inst.op == Op::Variable || inst.op == Op::Line || inst.op == Op::NoLine ||
           inst.op == Op::ExtInst;
}

}  // namespace whittle::mutate
