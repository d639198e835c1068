#include "coverage/refuse.hpp"

#include "spirv/debug_info.hpp"
#include "spirv/declarations.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

using spirv::Instruction;
using spirv::Op;

Diagnostic refusal(const std::string& reason) {
    return {Severity::Error, "cannot emulate the coverage mask: " + reason, {}};
}

}  // namespace

void refuse(const std::string& reason) { throw Unsupported(refusal(reason)); }

void refuse_at(const spirv::Binary& module, const Instruction& inst, const std::string& reason) {
    const spirv::Declarations declared(module);
    Diagnostic placed = refusal(reason);
    for (const Instruction before : module) {
        if (before.offset >= inst.offset) break;
        const auto operand = [&](std::size_t at) { return declared.definition(before.word(at), before); };
        if (before.op == Op::Line) {
            placed.file = operand(1).string(2);
            placed.line = before.word(2);
        } else if (before.op == Op::ExtInst && before.word(4) == spirv::debug::kLine &&
                   operand(3).string(2).starts_with("NonSemantic.Shader.DebugInfo")) {
            placed.file = declared.definition(operand(5).word(5), before).string(2);
            placed.line = operand(6).word(3);
        } else if (before.op == Op::NoLine || before.op == Op::FunctionEnd) {
            placed = refusal(reason);
        }
    }
    throw Unsupported(placed);
}

void refuse_use(const spirv::Binary& module, std::uint32_t id, const std::string& reason) {
    for (const Instruction inst : code_of(module)) {
        if (inst.op != Op::Unknown && std::ranges::count(possible_ids(inst), id) != 0)
            refuse_at(module, inst, reason);
    }
    refuse(reason);
}

}  // namespace whittle::coverage
