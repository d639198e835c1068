// The instructions of NonSemantic.Shader.DebugInfo that say where in the source something is.
#pragma once

#include <cstdint>

namespace whittle::spirv::debug {

enum : std::uint8_t {
    kTypedef = 7,
    kTypeEnum = 9,
    kTypeComposite = 10,
    kTypeMember = 11,
    kGlobalVariable = 18,
    kFunctionDeclaration = 19,
    kFunction = 20,
    kLexicalBlock = 21,
    kLocalVariable = 26,
    kSource = 35,
    kSourceContinued = 102,
    kLine = 103,
};

}  // namespace whittle::spirv::debug
