// Tells a module that is newer than the linked SPIRV-Tools from one that is wrong.
#pragma once

#include "spirv/binary.hpp"

#include <optional>
#include <string>

namespace whittle::spirv {

/// Whether the instruction is an OpSource of a language that an old SPIRV-Tools would stop at.
bool names_recent_language(const Instruction& inst);

/// The module with each such language set to Unknown, which changes nothing of its meaning.
Words without_recent_languages(const Binary& binary);

/// The version, instruction or operand at which SPIRV-Tools stops reading for not knowing it, if any.
std::optional<std::string> find_unknown_encoding(const Binary& binary);

/// An extension of the module whose rules SPIRV-Tools does not know, if any.
std::optional<std::string> find_unknown_extension(const Binary& binary);

}  // namespace whittle::spirv
