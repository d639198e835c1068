// The smallest compute shader, as GLSL, as SPIR-V text and as words.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace whittle::testing {

inline constexpr const char* kEmptyShader = "#version 450\nvoid main() {}\n";

/// Each part goes in its section: after the capability, before the types, after the types, and in `main`.
struct ModuleParts {
    std::string top{};
    std::string annotations{};
    std::string declarations{};
    std::string body{};
};

inline std::string module_text(const ModuleParts& parts = {}) {
    return "OpCapability Shader\n" + parts.top +
           "\nOpMemoryModel Logical GLSL450\n"
           "OpEntryPoint GLCompute %main \"main\"\n"
           "OpExecutionMode %main LocalSize 1 1 1\n" +
           parts.annotations + "\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n" + parts.declarations +
           "\n%main = OpFunction %void None %fn\n%entry = OpLabel\n" + parts.body +
           "\nOpReturn\nOpFunctionEnd\n";
}

/// `module_text()`, encoded from the specification.
inline std::vector<std::uint32_t> module_words() {
    // clang-format off
    return {0x07230203, 0x00010000, 0, 5, 0,
            0x00020011, 1,
            0x0003000E, 0, 1,
            0x0005000F, 5, 1, 0x6E69616D, 0,
            0x00060010, 1, 17, 1, 1, 1,
            0x00020013, 2,
            0x00030021, 3, 2,
            0x00050036, 2, 1, 0, 3,
            0x000200F8, 4,
            0x000100FD,
            0x00010038};
    // clang-format on
}

/// With an instruction of opcode 9999 in `main`, at word 33.
inline std::vector<std::uint32_t> module_with_unknown_opcode() {
    std::vector<std::uint32_t> words = module_words();
    words.insert(words.end() - 2, 0x00010000 | 9999);
    return words;
}

}  // namespace whittle::testing
