#include "glsl/wrong_constants.hpp"

#include "support/error.hpp"

#include <map>

namespace whittle::glsl {

void refuse_wrong_constants(const spirv::Binary& module) {
    using spirv::Op;
    // By matrix type, array type of those, and constant of either: whether it has several matrices.
    std::map<std::uint32_t, bool> has_several;
    for (const spirv::Instruction inst : module) {
        if (inst.op == Op::Function) return;
        if (inst.op == Op::TypeMatrix || (inst.op == Op::TypeArray && has_several.contains(inst.word(2))))
            has_several[inst.word(1)] = inst.op == Op::TypeArray;
        if (inst.op != Op::ConstantComposite || !has_several.contains(inst.word(1))) continue;
        if (inst.words.size() == 4 && has_several[inst.word(3)]) {
            throw Error(
                "glslang gives wrong values to a constant array of matrices whose outer length is 1: drop "
                "that dimension");
        }
        has_several[inst.word(2)] = has_several[inst.word(1)] && inst.words.size() > 4;
    }
}

}  // namespace whittle::glsl
