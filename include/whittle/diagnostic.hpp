#pragma once

#include <whittle/version.h>

#include <cstdint>
#include <string>

namespace whittle {

enum class Severity : std::uint8_t { Note, Warning, Error };

/// One message about an input. Unknown parts of the place are empty or 0.
struct Diagnostic {
    Severity severity = Severity::Error;
    std::string message;
    std::string file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
};

/// `file:line:column: error: message`, without the parts that are unknown.
std::string to_string(const Diagnostic& diagnostic);

}  // namespace whittle
