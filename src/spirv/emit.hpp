#pragma once

#include "spirv/binary.hpp"

namespace whittle::spirv {

/// An operand is an id, a number, an enumerant, a string or a span of words.
template <typename Operand>
void append_operand(Words& out, const Operand& operand) {
    if constexpr (std::is_convertible_v<Operand, std::string_view>) {
        append_string(out, operand);
    } else if constexpr (std::is_convertible_v<Operand, WordSpan>) {
        out.insert(out.end(), operand.begin(), operand.end());
    } else {
        out.push_back(static_cast<std::uint32_t>(operand));
    }
}

/// Appends an instruction.
template <typename... Operands>
void emit(Words& out, Op op, const Operands&... operands) {
    const std::size_t first = out.size();
    out.push_back(info(op).opcode);
    (append_operand(out, operands), ...);
    out[first] |= static_cast<std::uint32_t>(out.size() - first) << 16;
}

}  // namespace whittle::spirv
