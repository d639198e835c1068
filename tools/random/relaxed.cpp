#include "random/relaxed.hpp"

#include "spirv/editor.hpp"

namespace whittle::random {

using namespace spirv;

Words with_least_precision(WordSpan words) {
    Editor editor(words);
    std::set<Id> relaxed;
    bool is_in_code = false;
    for (const Instruction inst : editor.binary()) {
        if (inst.op == Op::Decorate && Decoration{inst.word(2)} == Decoration::RelaxedPrecision)
            relaxed.insert(inst.word(1));
        is_in_code |= inst.op == Op::Label;
        if (!is_in_code || !info(inst.op).has_type || !relaxed.contains(inst.word(2)) || inst.op == Op::Phi ||
            inst.op == Op::Function || inst.op == Op::FunctionParameter)
            continue;
        const Id type = inst.word(1);
        const Instruction& whole = editor.definition(type);
        const Instruction& scalar = whole.op == Op::TypeVector ? editor.definition(whole.word(2)) : whole;
        if ((scalar.op != Op::TypeInt && scalar.op != Op::TypeFloat) || scalar.word(2) != 32) continue;

        const Id full = editor.fresh();
        Words& out = editor.replace(inst);
        out.assign(inst.words.begin(), inst.words.end());
        out[2] = full;
        if (scalar.op == Op::TypeFloat) {
            emit(out, Op::QuantizeToF16, type, inst.word(2), full);
        } else {
            emit(out, scalar.word(3) != 0 ? Op::BitFieldSExtract : Op::BitFieldUExtract, type, inst.word(2),
                 full, editor.constant(0), editor.constant(16));
        }
    }
    return relaxed.empty() ? Words(words.begin(), words.end()) : editor.write();
}

}  // namespace whittle::random
