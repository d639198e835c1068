// What --opengl makes of one stage. The scripts' expected values are worked out from the OpenGL
// specification.
#include "subroutines/stage.hpp"

#include <filesystem>

namespace whittle::testing {
namespace {

/// Those whose names start with `stages` have stages that only a device runs.
void run_scripts(const std::string& where) {
    const Scratch scratch;
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(WHITTLE_OPENGL_CASES)) {
        if (where == "cpu" && entry.path().filename().string().starts_with("stages")) continue;
        const Ran ran = scratch.whittle("run --opengl --target-env=vulkan1.0 --on " + where + " '" +
                                        entry.path().string() + '\'');
        EXPECT_EQ(ran.status, 0) << entry.path();
        EXPECT_EQ(ran.err, "");
        ++count;
    }
    EXPECT_GE(count, 5);
}

TEST(OpenGL, ScriptsGiveOpenGLsValues) { run_scripts("cpu"); }

using OpenGLOnDevice = OnDevice;

TEST_F(OpenGLOnDevice, ScriptsGiveOpenGLsValues) { run_scripts("vulkan"); }

const std::string kUniforms = R"(#version 430
const int kBase = 4;
struct Lamp { bool on; vec2 at; };
layout(location = kBase + 1) uniform float gain = 2.0;
uniform int plain, steps[] = int[](-1, kBase);
layout(location = 8) uniform mat2 turn = mat2(1, 2, 3, 4);
uniform Lamp lamp = Lamp(true, vec2(0.5));
uniform double fine = 0.1lf;
layout(location = 2, binding = 3) uniform sampler2D picture;
void main() { gl_FragDepth = gl_DepthRange.far * gain; }
)";

TEST(OpenGL, InitializersAndLocationsAreInTheReflection) {
    const Scratch scratch;
    scratch.write("a.frag", kUniforms);
    const auto reflected = [&](const std::string& flags) {
        EXPECT_EQ(scratch.whittle("build --opengl a.frag -o a.spv " + flags).err, "");
        std::string json = scratch.whittle("reflect a.spv").out;
        std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
        return json;
    };
    const std::string named = reflected("");
    EXPECT_TRUE(contains(named, R"("name":"gl_DepthRange","offset":0,"initial":[0.0,1.0,1.0])"));
    EXPECT_TRUE(contains(named, R"("name":"plain","offset":20,"type")"));
    EXPECT_TRUE(contains(named, R"("name":"picture","gl_location":2,)"));
    for (const std::string& json : {named, reflected("-O0 --strip")}) {
        for (const char* part :
             {R"("offset":16,"gl_location":5,"initial":2.0,)", R"("offset":32,"initial":[-1,4],)",
              R"("offset":64,"gl_location":8,"initial":[[1.0,2.0],[3.0,4.0]],)",
              R"("offset":96,"initial":[1,[0.5,0.5]],)", R"("offset":112,"initial":0.1,)",
              R"("gl_location":2,)"})
            EXPECT_TRUE(contains(json, part));
    }
}

TEST(OpenGL, TheHeaderHasTheBlocksFirstBytes) {
    const Scratch scratch;
    scratch.write("a.frag", kUniforms);
    ASSERT_EQ(scratch.whittle("build --opengl a.frag --strip --header lit -o lit.h").err, "");
    // The block as std140 lays it out.
    scratch.write("host.cpp", R"(#include "lit.h"
        #include <string.h>
        struct { float range[4], gain; int plain, gap[2], steps[2][4]; float turn[2][4]; int on, gap2; float at[2]; double fine[2]; }
            block = {{0, 1, 1}, 2, 0, {}, {{-1}, {4}}, {{1, 2}, {3, 4}}, 1, 0, {0.5f, 0.5f}, {0.1}};
        static_assert(sizeof lit_uniforms == sizeof block && lit_UNIFORMS_SET == 0 && lit_UNIFORMS_BINDING == 160, "");
        int main() { return memcmp(lit_uniforms, &block, sizeof block) != 0; })");
    const Ran ran = scratch.shell(WHITTLE_COMPILER " host.cpp -o host && ./host");
    EXPECT_EQ(ran.status, 0) << ran.err;
}

TEST(OpenGL, PrecisionQualifiersCountOnlyInES) {
    for (const std::string version : {"330", "300 es"}) {
        const spirv::Words words =
            build("#version " + version +
                      "\nprecision mediump float; out lowp vec4 c; uniform float k = 2.0;\n"
                      "void main() { c = vec4(k * gl_DepthRange.diff); }",
                  "a.frag", opengl());
        EXPECT_EQ(static_cast<bool>(contains(spirv::disassemble(words), "RelaxedPrecision")),
                  version != "330");
    }
}

TEST(OpenGL, RefusesWhatItCannotKeep) {
    const std::pair<const char*, const char*> cases[] = {
        {"uniform float a; uniform float b = a;", "a.vert:2:32: error: 'b': its initializer"},
        {"layout(location = 1) uniform vec2 a[2]; layout(location = 2) uniform int b;",
         "'b': location 2 clashes with that of 'a'"},
        {"layout(binding = 0) uniform atomic_uint a[2]; layout(binding = 0, offset = 4) uniform atomic_uint "
         "b;",
         "'b': offset 4 clashes"},
        {"layout(location = 0) in dvec4 a; layout(location = 1) in vec4 b;", "cannot share location 1"},
        {"out gl_PerVertex { layout(xfb_offset = 0) vec4 gl_Position; };", "--zero-to-one-depth"},
    };
    for (const auto& [line, cause] : cases) {
        EXPECT_TRUE(contains(
            error_of("#version 450\n" + std::string(line) + "\nvoid main() { gl_Position = vec4(1); }",
                     "a.vert", opengl()),
            cause));
    }
}

TEST(OpenGL, NoSamplerIsLeftWithoutABinding) {
    for (const std::string body : {"uniform sampler2D s[2]; vec4 f(sampler2D t[2]) { return texture(t[1], "
                                   "vec2(0)); } void main() { c = f(s); }",
                                   "struct M { sampler2D d; float k; }; uniform M m[2]; uniform int i; void "
                                   "main() { c = texture(m[i].d, vec2(0)); }"}) {
        // Which of these glslang can follow depends on its version.
        const std::string source = "#version 400\nout vec4 c; " + body;
        if (const std::string error = error_of(source, "a.frag", opengl()); !error.empty()) {
            EXPECT_TRUE(glsl::glslang_version().starts_with("12.") ||
                        contains(error, "cannot reach a sampler"))
                << error;
            continue;
        }
        for (const auto& each : spirv::reflect(build(source, "a.frag", opengl())).descriptors)
            EXPECT_TRUE(each.binding.has_value()) << each.name;
    }
}

TEST(OpenGL, OldOutputsAndASamplerNamedTexture) {
    for (const std::string version : {"110", "120", "130", "150", "330 compatibility"}) {
        for (const char* output : {"gl_FragColor", "gl_FragData[1]"}) {
            const spirv::Reflection found =
                spirv::reflect(build("#version " + version + "\nuniform sampler2D texture; void main() { " +
                                         output + " = texture2D(texture, vec2(0)); }",
                                     "a.frag", opengl()));
            EXPECT_EQ(found.descriptors.at(0).name, "texture");
            EXPECT_EQ(found.entry_points.at(0).outputs.at(0).location, 0U);
        }
    }
}

TEST(OpenGL, AnInitializerSizesItsUniform) {
    const Stage stage(build(R"(#version 430
        const int k[] = int[](1, 2, 3, 4);
        uniform float a[] = float[](1.0, 2.0, 3.0); uniform vec2[] b[] = {{vec2(1), vec2(2)},}; uniform int c[] = k;
        void main() {})",
                            "a.frag", opengl()));
    std::string types;
    for (const auto& member : stage.reflection.descriptors.at(0).type.members)
        types += member.type.name + ' ';
    EXPECT_EQ(types, "float[3] vec2[1][2] int[4] ");
}

TEST(OpenGL, NumbersBindingsAndLocations) {
    const Scratch scratch;
    driver::InputOptions options{
        opengl(),
        {},
        {scratch.write("a.vert",
                       "#version 330\nout vec2 uv; out mat3 basis; out float unread; void main() {}")}};
    driver::Diagnostics warnings;
    const spirv::Reflection found = spirv::reflect(driver::parse_input(R"(#version 420 compatibility
        uniform sampler2D sampler; layout(binding = 1) uniform Block { vec4 k; }; uniform float gain;
        in vec2 uv; out vec4 second; layout(location = 0) out vec4 first;
        void main() { first = second = texture2D(sampler, uv) * gain + k; })",
                                                                       "a.frag", options, warnings)
                                                       .words);
    std::string text;
    for (const auto& each : found.descriptors)
        text += each.name + '=' + std::to_string(each.binding.value_or(99)) + ' ';
    for (const auto* list : {&found.entry_points[0].inputs, &found.entry_points[0].outputs}) {
        for (const auto& each : *list)
            text += each.name + '@' + std::to_string(each.location.value_or(99)) + ' ';
    }
    EXPECT_EQ(text, "=1 =160 sampler=161 uv@4 first@0 second@1 ");
}

}  // namespace
}  // namespace whittle::testing
