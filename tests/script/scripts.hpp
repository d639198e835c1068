#pragma once

#include "script/run.hpp"

namespace whittle::script {

/// Its first line is line 2.
inline Script script_of(const std::string& text) {
    driver::Diagnostics warnings;
    driver::InputOptions options;
    options.glsl.debug_info = true;
    return parse("#!amber\n" + text, "t.amber", options, warnings);
}

inline std::string failures(const Result& result) {
    std::string text;
    for (const Diagnostic& failure : result.failures) text += to_string(failure) + '\n';
    return text;
}

}  // namespace whittle::script
