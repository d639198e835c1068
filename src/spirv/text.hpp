// SPIR-V text to words and back, through SPIRV-Tools.
#pragma once

#include "spirv/binary.hpp"
#include "spirv/target.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace whittle::spirv {

/// The version is the first there is of: the target's SPIR-V version, a leading `; Version: 1.3` comment, the
/// version of the target's API, the lowest in which the module is valid. Numeric ids keep their numbers in
/// text that has a disassembler's `; Bound:` comment. Throws Error with `file`, the line and the column.
Words assemble(std::string_view text, const std::string& file = {}, const Target& target = {});

enum class IdStyle : std::uint8_t { Names, Numbers };

/// Throws Error, or Unsupported for a module that is newer than the linked SPIRV-Tools.
std::string disassemble(WordSpan words, IdStyle style = IdStyle::Names);

/// Whether the text starts as SPIR-V text does, which GLSL cannot.
bool looks_like_assembly(std::string_view text);

struct OpcodePlace {
    std::size_t offset;
    std::uint32_t line;
    std::uint32_t column;
};

/// Where each instruction's opcode stands in the text.
std::vector<OpcodePlace> find_opcodes(std::string_view text);

}  // namespace whittle::spirv
