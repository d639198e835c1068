// Finds the ASSUMEs that would make a shader cheaper, by trying each.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::passes {

struct Suggestion {
    std::string condition;  ///< in GLSL
    double saving = 0;      ///< by `estimate`
    std::string file;       ///< of the first fold that it allows
    std::uint32_t line = 0;
};

/// The module must be valid.
std::vector<Suggestion> suggest_assumptions(spirv::WordSpan words);

}  // namespace whittle::passes
