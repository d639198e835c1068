// What the SPIR-V grammar says of each instruction and operand.
//
// `Op` is a dense index, not the opcode. It covers SPIR-V's instructions (`Op::IAdd`), those of GLSL.std.450
// (`Op::GlslFAbs`) and the IR's own (`Op::If`). Every enumerated operand kind has its enum (`StorageClass`).
#pragma once

#include "spirv/enums.gen.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace whittle::spirv {

enum class Quantifier : std::uint8_t { One, Optional, Many };
enum class Category : std::uint8_t { Id, Literal, ValueEnum, BitEnum, Composite };

struct OperandInfo {
    Kind kind;
    Quantifier quantifier;
};

/// What follows an instruction's leading ids.
enum class Tail : std::uint8_t { Nothing, Ids, Literals, Other };

struct OpInfo {
    const char* name;      ///< without the leading "Op"
    std::uint16_t opcode;  ///< for OpClass::Glsl, the number within GLSL.std.450
    OpClass group;
    bool has_type;
    bool has_result;
    std::uint16_t first_operand;
    std::uint16_t operand_count;
    /// Where the operands are this many ids and then only ids or only literals, they need no parsing.
    std::uint8_t leading_ids;
    Tail tail;

    /// Those after the result type and the result.
    std::span<const OperandInfo> operands() const;
};

struct EnumerantInfo {
    const char* name;
    std::uint32_t value;
    std::uint16_t first_parameter;
    std::uint16_t parameter_count;

    std::span<const OperandInfo> parameters() const;
};

struct KindInfo {
    const char* name;
    Category category;
    std::uint16_t first_enumerant;
    std::uint16_t enumerant_count;
};

extern const OpInfo* const kOpTable;
extern const std::span<const Op> kOpsByOpcode;

inline const OpInfo& info(Op op) { return kOpTable[static_cast<std::size_t>(op)]; }
const KindInfo& info(Kind kind);

/// These give Op::Unknown for what the grammar lacks.
inline Op op_from_opcode(std::uint32_t opcode) {
    return opcode < kOpsByOpcode.size() ? kOpsByOpcode[opcode] : Op::Unknown;
}
Op op_from_glsl(std::uint32_t number);
Op op_from_name(std::string_view name);

/// Null for a value (or, of a mask, a single bit) that the grammar lacks.
const EnumerantInfo* find_enumerant(Kind kind, std::uint32_t value);

/// The value's name, or its number if the grammar lacks it.
std::string enumerant_name(Kind kind, std::uint32_t value);

}  // namespace whittle::spirv
