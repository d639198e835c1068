// Compiles GLSL for make_corpus.py, many shaders to a process, since starting glslang costs far more than a
// compile. It is a process of its own because glslang crashes on a few test shaders.
//
// A request on stdin is a line "STAGE TARGETS PATH": the source is in PATH, the module goes to PATH.spv, and
// TARGETS is "vulkan", or "any" for OpenGL first. The answer on stdout is "done opengl" or "done vulkan" for
// the target that accepted it, or "done rejected".
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::vector<unsigned> compile(const std::string& source, EShLanguage stage, bool vulkan) {
    glslang::TShader shader(stage);
    const char* text = source.c_str();
    shader.setStrings(&text, 1);
    const glslang::EShClient client = vulkan ? glslang::EShClientVulkan : glslang::EShClientOpenGL;
    shader.setEnvInput(glslang::EShSourceGlsl, stage, client, 100);
    shader.setEnvClient(client, vulkan ? glslang::EShTargetVulkan_1_0 : glslang::EShTargetOpenGL_450);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    const auto rules = vulkan ? static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules) : EShMsgSpvRules;
    if (!shader.parse(GetDefaultResources(), 100, false, rules)) return {};

    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules) || !program.mapIO()) return {};

    std::vector<unsigned> words;
    spv::SpvBuildLogger logger;
    glslang::SpvOptions options;
    options.disableOptimizer = true;
    glslang::GlslangToSpv(*program.getIntermediate(stage), words, &logger, &options);
    return words;
}

const char* serve(EShLanguage stage, const std::string& path, bool try_opengl) {
    std::ostringstream source;
    source << std::ifstream(path, std::ios::binary).rdbuf();
    for (const bool vulkan : {false, true}) {
        if (!vulkan && !try_opengl) continue;
        const std::vector<unsigned> words = compile(source.str(), stage, vulkan);
        if (words.empty()) continue;
        std::ofstream(path + ".spv", std::ios::binary)
            .write(reinterpret_cast<const char*>(words.data()),
                   static_cast<std::streamsize>(words.size() * 4));
        return vulkan ? "vulkan" : "opengl";
    }
    return "rejected";
}

}  // namespace

int main() {
    const std::map<std::string, EShLanguage> stages = {
        {"vert", EShLangVertex},   {"tesc", EShLangTessControl}, {"tese", EShLangTessEvaluation},
        {"geom", EShLangGeometry}, {"frag", EShLangFragment},    {"comp", EShLangCompute}};
    glslang::InitializeProcess();
    std::string stage;
    std::string targets;
    std::string path;
    while (std::cin >> stage >> targets >> std::ws && std::getline(std::cin, path)) {
        const auto found = stages.find(stage);
        const char* answer =
            found == stages.end() ? "rejected" : serve(found->second, path, targets == "any");
        std::cout << "\ndone " << answer << '\n' << std::flush;
    }
    glslang::FinalizeProcess();
}
