// Our part of compiling subroutines and OpenGL's GLSL: from preprocessed text to the text for glslang.
#include "fuzz.hpp"
#include "glsl/rewrite.hpp"
#include "glsl/tokens.hpp"

void whittle::fuzz(std::string_view bytes) {
    glsl::Options options;
    options.opengl = bytes.size() % 2 != 0;
    options.dispatch = static_cast<spirv::Dispatch>(bytes.size() / 2 % 3);
    const glsl::Sources sources(bytes, "a.frag", options.include_folders, options.resolver);
    const glsl::Text text{"a.frag", std::string(glsl::kStartPragma) + '\n' + sources.root().text};
    const auto refuse = [](const std::vector<glsl::Text>&, bool) {
        return glsl::Result{{}, {{Severity::Error, "glslang is not fuzzed", {}}}, {}};
    };
    const glsl::Result result =
        glsl::compile_rewritten({text}, sources, options, glsl::Stage::Fragment, refuse);
    require(!result.ok() && !result.diagnostics.empty(), "a failure has a message");
}
