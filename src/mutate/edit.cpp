#include "mutate/mutation.hpp"

#include <algorithm>
#include <set>

namespace whittle::mutate {

using namespace spirv;

namespace {

/// A mutation needs no more ids.
constexpr std::uint32_t kSpareIds = 4;

void append(Words& out, WordSpan words) { out.insert(out.end(), words.begin(), words.end()); }

std::uint32_t first_function(WordSpan module) {
    for (const Instruction inst : Binary(module)) {
        if (inst.op == Op::Function) return inst.offset;
    }
    return static_cast<std::uint32_t>(module.size());
}

}  // namespace

Words make_mutant(WordSpan module, const Mutation& mutation) {
    const std::uint32_t functions = first_function(module);
    Words out(module.begin(), module.begin() + functions);
    out[3] += kSpareIds;
    append(out, mutation.declarations);
    append(out, module.subspan(functions, mutation.offset - functions));
    append(out, mutation.replacement);
    append(out, module.subspan(mutation.offset + (module[mutation.offset] >> 16)));
    return out;
}

Words with_tripwire(WordSpan module, std::uint32_t block) {
    const Binary binary(module);
    std::uint32_t entry = 0;
    std::uint32_t result_type = 0;
    std::uint32_t function_type = 0;
    for (const Instruction inst : binary) {
        if (inst.op == Op::EntryPoint) entry = inst.word(2);
        if (inst.op != Op::Function || inst.word(2) != entry) continue;
        result_type = inst.word(1);
        function_type = inst.word(4);
    }
    // A call leaves the blocks as they are.
    const std::uint32_t trap = binary.bound();
    Words out(module.begin(), module.begin() + block);
    out[3] += kSpareIds;
    append_instruction(out, Op::FunctionCall, Words{result_type, trap + 1, trap});
    append(out, module.subspan(block));
    append_instruction(out, Op::Function, Words{result_type, trap, 0, function_type});
    append_instruction(out, Op::Label, Words{trap + 2});
    append_instruction(out, Op::Unreachable, {});
    append_instruction(out, Op::FunctionEnd, {});
    return out;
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
