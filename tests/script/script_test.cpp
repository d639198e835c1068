#include "common/device.hpp"
#include "common/scratch.hpp"
#include "scripts.hpp"
#include "support/files.hpp"
#include "vulkan/statistics.hpp"

#include <filesystem>

namespace whittle::script {
namespace {

using testing::contains;
using ScriptOnDevice = testing::OnDevice;

void run_cases(const RunOptions& options) {
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(WHITTLE_SOURCE_DIR "/tests/script/cases")) {
        driver::Diagnostics warnings;
        const Result result = run(load(file.path().string(), {}, warnings), options);
        EXPECT_EQ(failures(result), "");
        EXPECT_GT(result.expectations, 0U) << file;
        EXPECT_TRUE(result.warnings.empty()) << file;
        ++count;
    }
    EXPECT_GE(count, 5);
}

TEST(Script, CasesPassOnTheCpu) { run_cases({}); }

TEST_F(ScriptOnDevice, CasesPass) {
    RunOptions options;
    options.device = &device();
    run_cases(options);
}

/// Lines 2 to 11.
std::string kernel(const std::string& body) {
    return "SHADER compute k GLSL\n#version 450\nlayout(binding = 0) buffer B { uint b[]; };\nvoid main() "
           "{ " +
           body +
           " }\nEND\nBUFFER b DATA_TYPE uint32 DATA 1 0 END\nPIPELINE compute p\nATTACH k\n"
           "BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n";
}

TEST(Script, EachKindOfExpectationCanFail) {
    const std::string buffers =
        "BUFFER i DATA_TYPE int64 DATA -1 9007199254740993 END\nBUFFER f DATA_TYPE vec3<float> DATA 1 2 3 4 "
        "5 6 END\n"
        "IMAGE a FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 1 2 3 4 1 2 3 4 END\n"
        "IMAGE b FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 1 2 3 4 129 2 3 4 END\nEXPECT ";
    const std::pair<const char*, const char*> cases[] = {
        {"i IDX 8 EQ 9007199254740992",
         "t.amber:6:1: error: i has 9007199254740993 at byte 8, and 9007199254740992 was expected"},
        {"i IDX 0 GT 0", "-1 at byte 0, and more than 0"},
        {"i IDX 0 NE -1", "anything but -1"},
        {"f IDX 8 EQ 3 4.0001", "4 at byte 16, and 4.0001"},
        {"f IDX 0 TOLERANCE 1 1 0.1 EQ 1.5 2.5 3.5", "3 at byte 8, and 3.5"},
        {"f IDX 0 TOLERANCE 10% EQ 1.2", "1 at byte 0"},
        {"b IDX 0 0 SIZE 2 1 EQ_RGB 3 2 1", "b has 3 2 129 at pixel (1, 0), and 3 2 1"},
        {"a IDX 0 0 SIZE 2 1 EQ_RGBA 3 2 1 6 TOLERANCE 1", "(2 of 2 pixels are wrong)"},
        {"a EQ_BUFFER b", "a has 1 at byte 4, and b has 129"},
        {"a RMSE_BUFFER b TOLERANCE 45", "is 45.2548"},            // 128 over the root of 8
        {"a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.2", "is 0.25"},  // half of the pixels move half of the way
    };
    for (const auto& [line, message] : cases)
        EXPECT_TRUE(contains(failures(run(script_of(buffers + line))), message)) << line;
}

/// With "3 " before it if it is Unsupported.
std::string error_of(const std::string& text) {
    RunOptions options;
    options.exec.step_limit = 1000;
    options.tracks_undefined = true;
    try {
        return failures(run(script_of(text), options));
    } catch (const Unsupported& error) {
        return "3 " + to_string(error.diagnostic());
    } catch (const Error& error) {
        return to_string(error.diagnostic());
    }
}

TEST(Script, ErrorsHaveTheirPlace) {
    const std::string image =
        "SHADER compute k GLSL\n#version 450\nlayout(binding = 0, r32f) uniform image2D i;\n"
        "void main() { imageStore(i, ivec2(0), vec4(0)); }\nEND\n";
    const std::pair<std::string, const char*> cases[] = {
        {"  BUFER b", "t.amber:2:3: error: expected a command, not 'BUFER'"},
        {"BUFFER b DATA_TYPE uint8 DATA 1\n 256 END",
         "t.amber:3:2: error: expected a value of type uint8, not '256'"},
        {"BUFFER b DATA_TYPE int32 DATA 1.5 END", "2:31: error: expected a value of type int32"},
        {"BUFFER b DATA_TYPE float DATA 1", "2:26: error: this DATA has no END"},
        {"BUFFER b DATA_TYPE vec2<float> DATA 1 END", "the last element has 1 of its 2 values"},
        {"BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0", "at most 1 GiB"},
        {"BUFFER b DATA_TYPE float SIZE 1 FILE TEXT absent.txt", "2:43: error: absent.txt: "},
        {"IMAGE i FORMAT R8_UNORM DIM_2D WIDTH 4", "a 2D image needs a HEIGHT"},
        {"RUN q 1 1 1", "2:5: error: no pipeline is called q"},
        {"SHADER compute k GLSL\n#version 310 es\n\nvoid main() { x = 1; }\nEND", "t.amber:5"},
        {"SHADER compute k SPIRV-ASM\nOpCapability Shader\n  OpNonsense\nEND", "t.amber:4:3: error"},
        {"SHADER compute k HLSL\nEND", "3 t.amber:2:18: error: whittle does not run HLSL"},
        {kernel("") + "RUN p 1 1", "12:10: error: expected a count of workgroups before the end of the line"},
        {kernel("") + "EXPECT b IDX 4 EQ 0 0", "12:21: error: this value is at byte 8, and b has 8 bytes"},
        {kernel("") + "BUFFER b DATA_TYPE float DATA 1 END", "already a buffer called b"},
        {kernel("b[1] = 1 / b[1];") + "RUN p 1 1 1\nEXPECT b IDX 4 EQ 0",
         "b has an undefined value at byte 4"},
        {kernel("while (b[0] != 0) {}") + "RUN p 1 1 1",
         "error: in k, invocation (0, 0, 0) of workgroup (0, 0, 0) is still running"},
        {image + "PIPELINE compute p\nATTACH k\nEND\nRUN p 1 1 1",
         "10:1: error: k uses a storage_image at set 0, binding 0, and nothing is bound there"},
        {image + "PIPELINE compute p\nATTACH k ENTRY_POINT go\nEND\nRUN p 1 1 1",
         "no compute entry point called go"},
    };
    for (const auto& [text, message] : cases) EXPECT_TRUE(contains(error_of(text), message)) << text;
}

TEST(Script, NoPrefixOfAScriptCrashesTheParser) {
    const std::string whole = read_file(WHITTLE_SOURCE_DIR "/tests/script/cases/layouts.amber");
    const std::string text = "SHADER vertex gather PASSTHROUGH\n" + whole.substr(whole.find("STRUCT"));
    for (std::size_t size = 0; size < text.find("ATTACH"); size += 3) {
        const std::string error = error_of(text.substr(0, size));
        EXPECT_TRUE(error.empty() || error.starts_with("t.amber:")) << error;
    }
}

TEST(Script, AShaderCanBeReplacedAndWatched) {
    const Script script =
        script_of(kernel("b[1] = b[0] + 1;") + "RUN p 1 1 1\nRUN p 2 1 1\nEXPECT b IDX 4 EQ 2");
    const Script other = script_of(kernel("b[1] = 7;"));
    EXPECT_EQ(choose_shader(script, "", "other.comp", other.shaders[0].words).name, "k");
    EXPECT_THROW(choose_shader(script, "q", "other.comp", other.shaders[0].words), Error);
    EXPECT_TRUE(run(script).passed());
    RunOptions options;
    options.replacements["k"] = other.shaders[0].words;
    std::string seen;
    options.observer = [&](const std::string& name, const exec::Outcome& outcome) {
        seen += name + std::to_string(outcome.invocations);
    };
    const Result result = run(script, options);
    EXPECT_EQ(seen, "k1k2");
    EXPECT_FALSE(result.passed());
    EXPECT_EQ(result.buffers[0], (Bytes{1, 0, 0, 0, 7, 0, 0, 0}));
}

TEST(Script, AnInputStandsForTheShaderWithItsFile) {
    const testing::Scratch files;
    for (const char* name : {"a.comp", "b.comp"}) files.write(name, "#version 450\nvoid main() {}\n");
    driver::Diagnostics warnings;
    const Script script =
        load(files.write(
                 "t.amber",
                 "#!amber\nSHADER compute one GLSL FILE a.comp\nSHADER compute two GLSL FILE \"b.comp\"\n"),
             {}, warnings);
    const spirv::Words& words = script.shaders[0].words;
    EXPECT_EQ(choose_shader(script, "", files.path("./b.comp"), words).name, "two");
    EXPECT_EQ(choose_shader(script, "one", files.path("b.comp"), words).name, "one");
    EXPECT_THROW(choose_shader(script, "", files.path("c.comp"), words), Error);
}

TEST(RunCommand, GivesItsVerdictAsTheStatus) {
    const testing::Scratch files;
    const auto status = [&](const std::string& text, const std::string& flags = "") {
        files.write("t.amber", text);
        return files.whittle("run t.amber " + flags).status;
    };
    const std::string buffer = "\xEF\xBB\xBF#!amber\r\nBUFFER b DATA_TYPE \\\r\n int8 DATA 1 END\r\n";
    EXPECT_EQ(status(buffer + "EXPECT b IDX 0 EQ 1"), 0);
    EXPECT_EQ(status(buffer + "EXPECT b IDX 0 EQ 2"), 1);
    EXPECT_EQ(status(buffer, "--png b=b.png"), 2);
    EXPECT_EQ(status(buffer + "PIPELINE ray_tracing p"), 3);
    EXPECT_EQ(status("BUFFER b DATA_TYPE int8 DATA 1 END"), 1);
}

TEST(RunCommand, WritesAndReadsPng) {
    const testing::Scratch files;
    files.write("a.amber",
                "#!amber\nIMAGE i FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 1 HEIGHT 2 DATA 1 2 3 4 5 6 7 8 END\n");
    files.write(
        "b.amber",
        "#!amber\nBUFFER i FORMAT R8G8B8A8_UNORM FILE PNG i.png\nEXPECT i IDX 0 EQ 3 2 1 4 7 6 5 8\n");
    EXPECT_EQ(files.whittle("run a.amber --png i=i.png").status, 0);
    EXPECT_EQ(files.read("i.png").substr(12, 12), std::string("IHDR\0\0\0\1\0\0\0\2", 12));
    EXPECT_EQ(files.whittle("run b.amber").out, "passed 1 expectation on the CPU executor\n");
    EXPECT_EQ(files.whittle("run b.amber --png i=i.png").status, 2);
    files.write("i.png", files.read("i.png").substr(0, 45));
    EXPECT_TRUE(contains(files.whittle("run b.amber").err, "b.amber:2:41: error: i.png: not a PNG"));
}

TEST(Specimen, TheOtherStageUsesEachVarying) {
    const Script script = script_of(
        "SHADER vertex v GLSL\n#version 450\nlayout(location = 2) out mat2 m;\nlayout(location = 5, "
        "component = 1) out int k;\n"
        "void main() { gl_Position = vec4(m = mat2(1)); k = 1; }\nEND");
    const spirv::Reflection partner =
        spirv::reflect(vulkan::make_specimen(script.shaders[0].words, "").modules.at(1));
    std::string inputs;
    for (const spirv::reflection::Field& input : partner.entry_points.at(0).inputs)
        inputs += input.type.name + ' ' + input.name + ';';
    EXPECT_EQ(inputs, "vec2 v2_0;vec2 v3_0;int v5_1;");
}

TEST_F(ScriptOnDevice, EachStageCompilesByItselfForTheDriversFigures) {
    driver::Diagnostics warnings;
    for (const char* name : {"layouts", "multisampling", "primitives"}) {
        for (const Shader& shader :
             load(WHITTLE_SOURCE_DIR "/tests/script/cases/" + std::string(name) + ".amber", {}, warnings)
                 .shaders) {
            const vulkan::Specimen specimen = vulkan::make_specimen(shader.words, "");
            EXPECT_NO_THROW(vulkan::Session(device(), specimen.layout).load(specimen.pipeline));
            if (!device().offers("VK_KHR_pipeline_executable_properties")) {
                EXPECT_THROW(vulkan::statistics(device(), shader.words), Unsupported);
                continue;
            }
            const std::vector<vulkan::Executable> executables = vulkan::statistics(device(), shader.words);
            ASSERT_FALSE(executables.empty());
            EXPECT_FALSE(executables[0].statistics.empty());
            RecordProperty(name + ('.' + shader.name),
                           executables[0].name + ": " + ::testing::PrintToString(executables[0].statistics));
        }
    }
}

}  // namespace
}  // namespace whittle::script
