#include "glsl/descriptor_arrays.hpp"

#include "glsl/finishing.hpp"
#include "support/error.hpp"

namespace whittle::glsl {
namespace {

void flatten(spirv::Editor& editor, const Variable& variable) {
    const auto refuse = [&](const std::string& cause) { throw Error('\'' + variable.name + "': " + cause); };
    Words lengths;
    std::uint64_t count = 1;
    for (Instruction type = variable.type; type.offset != variable.element.offset;
         type = editor.definition(type.word(2))) {
        if (type.op != Op::TypeArray || editor.definition(type.word(3)).op != Op::Constant)
            refuse("an array of arrays of resources needs constant sizes");
        count *= lengths.emplace_back(editor.definition(type.word(3)).word(3));
        if (count > INT32_MAX) refuse("has too many elements");
    }
    const Id array = editor.type(Op::TypeArray, variable.element.word(1),
                                 editor.constant(static_cast<std::uint32_t>(count)));
    editor.retype(variable.id, array);

    const Id integer = editor.int_type();
    for (const Instruction inst : editor.binary()) {
        if (inst.op == Op::Load && inst.word(3) == variable.id)
            refuse("only one element of it can be used at a time");
        if (inst.op != Op::AccessChain || inst.word(3) != variable.id) continue;
        if (inst.words.size() < 4 + lengths.size()) refuse("only one element of it can be used at a time");
        Words& code = editor.replace(inst);
        // A constant index stays one, since any other needs a feature of the device.
        std::uint32_t fixed = 0;
        Id varying = 0;
        auto stride = static_cast<std::uint32_t>(count);
        for (std::size_t i = 0; i < lengths.size(); ++i) {
            stride /= lengths[i];
            const Id index = inst.word(4 + i);
            if (editor.declared().fixed_value(index)) {
                fixed += editor.definition(index).word(3) * stride;
                continue;
            }
            const Id term = editor.make(code, Op::IMul, integer, index, editor.constant(stride));
            varying = varying == 0 ? term : editor.make(code, Op::IAdd, integer, varying, term);
        }
        const Id index = varying == 0 ? editor.constant(fixed)
                                      : editor.make(code, Op::IAdd, integer, varying, editor.constant(fixed));
        emit(code, Op::AccessChain, inst.word(1), inst.word(2), variable.id, index,
             inst.words.subspan(4 + lengths.size()));
    }
}

}  // namespace

Words flatten_descriptor_arrays(spirv::WordSpan words) {
    const StageModule module({}, words);
    spirv::Editor editor(module.binary);
    for (const Variable& variable : module.variables) {
        if (!variable.place || variable.type.offset == variable.element.offset ||
            variable.type.word(2) == variable.element.word(1))
            continue;
        flatten(editor, variable);
    }
    return editor.write();
}

}  // namespace whittle::glsl
