#include "support/error.hpp"

#include <utility>

namespace whittle {

std::string to_string(const Diagnostic& diagnostic) {
    std::string text = diagnostic.file;
    if (diagnostic.line != 0) {
        text += ':' + std::to_string(diagnostic.line);
        if (diagnostic.column != 0) text += ':' + std::to_string(diagnostic.column);
    }
    if (!text.empty()) text += ": ";
    switch (diagnostic.severity) {
    case Severity::Note: text += "note: "; break;
    case Severity::Warning: text += "warning: "; break;
    case Severity::Error: text += "error: "; break;
    }
    return text + diagnostic.message;
}

Error::Error(const std::string& message) : Error(Diagnostic{Severity::Error, message, {}}) {}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.message), diagnostic_(std::move(diagnostic)) {}

}  // namespace whittle
