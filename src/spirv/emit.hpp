#pragma once

#include "spirv/binary.hpp"

namespace whittle::spirv {

/// Appends an instruction whose operands are each one word: ids, numbers or enumerants.
template <typename... Operands>
void emit(Words& out, Op op, Operands... operands) {
    const std::uint32_t words[] = {static_cast<std::uint32_t>(operands)...};
    append_instruction(out, op, words);
}

}  // namespace whittle::spirv
