// The macros that glslang defines itself. They depend on its release, so it is asked, once in a process.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace whittle::glsl {

/// The value of a macro after `version`: a #version line, or nothing. `preprocess` runs glslang on a text,
/// and `settings` spells all else that its output depends on. Thread-safe.
std::optional<std::string> predefined_value(const std::string& version, std::string_view name,
                                            const std::string& settings,
                                            const std::function<std::string(const std::string&)>& preprocess);

}  // namespace whittle::glsl
