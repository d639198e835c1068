#include "glsl/compile.hpp"

#include "common/modules.hpp"
#include "common/scratch.hpp"
#include "spirv/reflect.hpp"
#include "spirv/text.hpp"
#include "spirv/validate.hpp"
#include "support/parallel.hpp"

#include <map>

namespace whittle::testing {
namespace {

using glsl::Options;
using glsl::Stage;
using spirv::Op;

class Glsl : public ::testing::Test {
protected:
    glsl::Result compile(const std::string& source, const std::string& name = "a.comp") const {
        return glsl::compile(source, scratch.path(name), options, target);
    }

    /// The messages, with paths from the scratch folder.
    std::string errors(const std::string& source, const std::string& name = "a.comp") const {
        const glsl::Result result = compile(source, name);
        EXPECT_FALSE(result.ok());
        std::string text;
        for (const Diagnostic& diagnostic : result.diagnostics) text += to_string(diagnostic) + '\n';
        const std::string folder = scratch.path("");
        for (std::size_t at = 0; (at = text.find(folder)) != std::string::npos;)
            text.erase(at, folder.size());
        return text;
    }

    spirv::Words words(const std::string& source, const std::string& name = "a.comp") const {
        const glsl::Result result = compile(source, name);
        EXPECT_TRUE(result.ok()) << to_string(result.diagnostics.at(0));
        EXPECT_EQ(spirv::validate(result.words, target).message, "");
        return result.words;
    }

    std::string stage(const std::string& source, const std::string& name) const {
        return spirv::reflection::stage_name(spirv::reflect(words(source, name)).entry_points.at(0).model);
    }

    /// The value of the macro N after `lines`.
    std::uint32_t value_of_n(const std::string& lines) const {
        const spirv::Words module =
            words("#version 450\n" + lines + "\nlayout(local_size_x = N) in;\nvoid main() {}");
        return spirv::reflect(module).entry_points.at(0).workgroup.value().size[0];
    }

    Scratch scratch;
    Options options;
    spirv::Target target;
};

TEST_F(Glsl, StageFromFlagThenPragmaThenExtension) {
    const std::string fragment =
        "#version 450\n#if 0\n#pragma shader_stage(vertex)\n#endif\n"
        "# pragma shader_stage ( fragment )\nvoid main() {}";
    EXPECT_EQ(stage(kEmptyShader, "A.FRAG"), "fragment");
    EXPECT_EQ(stage(kEmptyShader, "a.vert.glsl"), "vertex");
    EXPECT_EQ(stage(fragment, "a.glsl"), "fragment");
    EXPECT_EQ(stage(fragment, "a.comp"), "fragment");
    scratch.write("stage.glsl", "#pragma shader_stage(vertex)\n");
    EXPECT_EQ(
        stage("#version 450\n#include \"stage.glsl\"\nvoid main() { gl_Position = vec4(0); }", "a.comp"),
        "vertex");
    options.stage = Stage::Compute;
    EXPECT_EQ(stage(fragment, "a.vert"), "compute");
}

TEST_F(Glsl, RefusesAStageThatIsMissingOrWrong) {
    EXPECT_TRUE(contains(errors(kEmptyShader, "a.glsl"), "a.glsl: error: cannot tell the shader's stage"));
    EXPECT_TRUE(contains(errors("#version 450\n#pragma shader_stage(pixel)\n"), "a.comp:2:22: error: "));
    EXPECT_TRUE(
        contains(errors("#version 450\n#pragma shader_stage(vertex)\n#pragma shader_stage(compute)\n"),
                 "a.comp:3:22: error: #pragma shader_stage(compute) contradicts"));
    EXPECT_TRUE(
        contains(errors("#version 450\n#include \"none\"\n", "a.glsl"), "a.glsl:2:1: error: cannot find"));
}

TEST_F(Glsl, ErrorsHaveFileLineAndColumnWithAnyLineEnding) {
    for (const std::string end : {"\n", "\r\n", "\r", "\r\r\n"}) {
        std::string source = "\xEF\xBB\xBF";
        for (const char* line : {"#version 450", "void main() {", "  int xx = x;", "}"}) source += line + end;
        EXPECT_EQ(errors(source, "a:1.comp"), "a:1.comp:3:12: error: 'x': undeclared identifier\n");
    }
    scratch.write("lib/b.glsl", "\nfloat f() { return y; }");
    EXPECT_EQ(errors("#version 450\n#include \"lib/b.glsl\""),
              "lib/b.glsl:2:20: error: 'y': undeclared identifier\n");
    scratch.write("fine.glsl", "\n\n\n\n");
    EXPECT_TRUE(
        contains(errors("#version 450\n#include \"fine.glsl\"\nint i = z;"), "a.comp:3:9: error: 'z'"));
    EXPECT_TRUE(
        contains(errors("// old\n#version 110\nvoid main() {}", "a.vert"), "a.vert:2:1: error: #version"));
    EXPECT_TRUE(contains(errors("#version 450\n"), "Missing entry point"));
}

TEST_F(Glsl, IncludesAreFoundBesideTheIncluderThenInTheFolders) {
    scratch.write("n.glsl", "#define N 1");
    scratch.write("first/n.glsl", "\xEF\xBB\xBF#define N 2\r\n");
    scratch.write("second/n.glsl", "#define N 3\n");
    scratch.write("second/sub/up.glsl", "#include \"../n.glsl\"\n");
    options.include_folders = {scratch.path("first"), scratch.path("second")};
    EXPECT_EQ(value_of_n("#include \"n.glsl\""), 1U);
    EXPECT_EQ(value_of_n("#include <n.glsl>"), 2U);
    EXPECT_EQ(value_of_n("#include \"sub\\up.glsl\""), 3U);
    EXPECT_EQ(
        compile("#version 450\n#include <sub/up.glsl>\n#include <sub/up.glsl>\nvoid main() {}").includes,
        (std::vector{scratch.path("second/sub/up.glsl"), scratch.path("second/n.glsl")}));
    EXPECT_EQ(errors("#version 450\n\n#include <none.glsl>\n"),
              "a.comp:3:1: error: cannot find the include 'none.glsl' in first, second\n");
}

TEST_F(Glsl, ACycleIsRefusedUnlessAGuardEndsIt) {
    scratch.write("b.glsl", "#include \"c.glsl\"\n#include \"c.glsl\"\n");
    scratch.write("c.glsl", "#include \"./b.glsl\"\n");
    EXPECT_EQ(errors("#version 450\n#include \"b.glsl\"\n"),
              "c.glsl:1:1: error: include cycle: b.glsl -> c.glsl -> b.glsl\n");
    scratch.write("c.glsl", "#ifndef N\n#define N 7\n#include \"b.glsl\"\n#endif\n");
    EXPECT_EQ(value_of_n("#include \"b.glsl\""), 7U);
}

TEST_F(Glsl, AFileNameNeverBecomesCode) {
    scratch.write("b.glsl", "\n");
    const std::string source = "#version 450\n#include \"b.glsl\"\nvoid main() {}";
    EXPECT_EQ(words(source, "a\"\n#error from the name\n\".comp"), words(source));
}

TEST_F(Glsl, RefusesTheConstantsThatGlslangGetsWrong) {
    const auto with = [](const std::string& declaration) {
        return "#version 450\nconst mat2 m = mat2(1, 2, 3, 4);\n" + declaration + ";\nvoid main() {}";
    };
    for (const char* wrong :
         {"mat2 a[1][2] = {{m, m}}", "mat2 a[1][1][2] = mat2[1][1][2](mat2[1][2](mat2[2](m, m)))"})
        EXPECT_TRUE(contains(errors(with(wrong)), "outer length is 1")) << wrong;
    for (const char* right : {"mat2 a[1] = {m}", "mat2 a[1][1] = {{m}}", "mat2 a[2][1] = {{m}, {m}}",
                              "vec2 a[1][2] = {{m[0], m[1]}}"})
        EXPECT_TRUE(compile(with(right)).ok()) << right;
}

TEST_F(Glsl, Macros) {
    options.macros = {glsl::parse_macro("TWICE(x)=(2*x)").value(), glsl::parse_macro("ON").value()};
    EXPECT_EQ(value_of_n("#ifdef ON\n#define N TWICE(6)\n#endif"), 12U);
    for (const char* bad : {"", "=1", "1A", "A B", "A=1\nvoid f();", "A=\\", "A(x"})
        EXPECT_FALSE(glsl::parse_macro(bad)) << bad;
}

TEST_F(Glsl, TargetsGiveTheirSpirvVersion) {
    for (const auto& [name, version] : std::map<std::string, std::uint32_t>{{"vulkan1.0", 0x10000},
                                                                            {"vulkan1.1", 0x10300},
                                                                            {"vulkan1.2", 0x10500},
                                                                            {"vulkan1.3", 0x10600},
                                                                            {"vulkan1.4", 0x10600},
                                                                            {"opengl", 0x10000}}) {
        ASSERT_TRUE(target.set_environment(name));
        EXPECT_EQ(words(kEmptyShader).at(1), version) << name;
    }
    target = {spirv::Api::Vulkan, 1, 0x10400};
    EXPECT_EQ(words(kEmptyShader).at(1), 0x10400U);
}

TEST_F(Glsl, StandardEntryPointAndAutomaticNumbers) {
    const std::string source =
        "uniform sampler2D a, b;\nin vec2 uv;\nout vec4 colour;\n"
        "void main() { colour = texture(a, uv) + texture(b, uv); }";
    options.standard = glsl::parse_standard("450core");
    EXPECT_TRUE(contains(errors(source, "a.frag"), "binding"));
    options.auto_bind_uniforms = options.auto_map_locations = true;
    options.entry_point = "shade";
    const spirv::Reflection found = spirv::reflect(words(source, "a.frag"));
    EXPECT_EQ(found.entry_points.at(0).name, "shade");
    EXPECT_EQ(found.entry_points.at(0).outputs.at(0).location, 0U);
    EXPECT_EQ(found.descriptors.at(1).binding, 1U);
    for (const char* bad : {"", "45", "451", "450es", "310core", "4500"})
        EXPECT_FALSE(glsl::parse_standard(bad)) << bad;
}

TEST_F(Glsl, DebugInfoGivesEachInstructionItsFileAndLine) {
    scratch.write("b.glsl", "\n\n\n\n\n\nint f(int x) {\n    return x * 3;\n}");
    const std::string source =
        "#version 450\n#include \"b.glsl\"\nshared int s;\nvoid main() {\n    s = f(s) - 1;\n}\n";
    const std::string plain = spirv::disassemble(words(source));
    EXPECT_TRUE(contains(plain, "OpName %s \"s\""));
    EXPECT_FALSE(contains(plain, "OpLine") || contains(plain, "OpString"));

    options.debug_info = true;
    const spirv::Words module = words(source);
    std::map<std::uint32_t, std::string> strings;
    std::map<Op, std::string> places;
    std::string place;
    for (const spirv::Instruction inst : spirv::Binary(module)) {
        if (inst.op == Op::String) strings[inst.word(1)] = inst.string(2);
        if (inst.op == Op::Line) place = strings[inst.word(1)] + ':' + std::to_string(inst.word(2));
        places[inst.op] = place;
    }
    EXPECT_EQ(places[Op::IMul], scratch.path("b.glsl:8"));
    EXPECT_EQ(places[Op::ISub], scratch.path("a.comp:5"));
    EXPECT_TRUE(contains(spirv::disassemble(module), "return x * 3;"));
}

TEST_F(Glsl, AssumeIsBuiltIn) {
    for (const std::string version : {"450", "310 es"}) {
        const std::string source = "#version " + version +
                                   "\n#include <whittle/assume.glsl>\n#include \"whittle/assume.glsl\"\n"
                                   "void main() { ASSUME(gl_LocalInvocationIndex < 4u); }";
        EXPECT_TRUE(contains(spirv::disassemble(words(source)), "OpAssumeTrueKHR"));
        EXPECT_TRUE(compile(source).includes.empty());
    }
}

TEST_F(Glsl, ArgumentsOfAnyTypeAreOrdered) {
    target = {spirv::Api::Vulkan, 3};
    const std::pair<std::string, std::string> cases[] = {
        {"NV_cooperative_matrix", "fcoopmatNV<16, gl_ScopeSubgroup, 16, (16 >> 1)>"},
        {"KHR_cooperative_matrix", "coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>"},
        {"NV_cooperative_vector", "coopvecNV<float, 4>"},
        {"NV_cooperative_matrix2", "tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV>"},
        {"NV_cooperative_matrix2", "tensorViewNV<2, false, 0, 1>"},
        {"EXT_long_vector", "vector<float, 5>"},
        {"EXT_spirv_intrinsics", "spirv_type(id = 20)"},
    };
    for (const auto& [extension, type] : cases) {
        std::string start =
            "#version 450\n#extension GL_KHR_memory_scope_semantics : require\n"
            "#extension GL_EXT_shader_explicit_arithmetic_types : require\n#extension GL_";
        start.append(extension).append(" : require\n#define T ").append(type);
        start +=
            "\nT f(T, int, int b);\nT f(T m, int a, int b) { return m; }\nvoid main() { T m; int i = 0; ";
        // An older glslang lacks the type.
        if (!compile(start + "f(m, i, i); }").ok()) continue;
        const glsl::Result result = compile(start + "f(m, i, i++); }");
        EXPECT_TRUE(result.ok()) << type;
        for (const Diagnostic& each : result.diagnostics) ADD_FAILURE() << type << ": " << each.message;
    }
}

TEST_F(Glsl, ArgumentsAreOrderedBesideExtensionQualifiers) {
    const glsl::Result result = compile(
        "#version 450\n#extension GL_EXT_spirv_intrinsics : require\n#extension "
        "GL_EXT_control_flow_attributes : require\n"
        "#extension GL_EXT_subgroup_uniform_control_flow : require\n"
        "int f(spirv_by_reference int, int, int);\nint f(spirv_by_reference int r, int a, int b) { return a; "
        "}\n"
        "void main() [[subgroup_uniform_control_flow]] { int r, i = 0; [[unroll]] while (i < 2) f(r, i, "
        "i++); }");
    EXPECT_TRUE(result.ok());
    for (const Diagnostic& each : result.diagnostics) ADD_FAILURE() << each.message;
}

TEST_F(Glsl, AFailedRewriteIsNotTheShadersFault) {
    const glsl::Result result = compile(
        "#version 450\nint whittleNamef; void f(int a, int b) {}\nvoid main() { int i = 0; f(i, i++); }");
    EXPECT_TRUE(result.ok());
    ASSERT_EQ(result.diagnostics.size(), 1U);
    EXPECT_EQ(result.diagnostics[0].severity, Severity::Warning);
    EXPECT_TRUE(result.diagnostics[0].message.starts_with("internal error"));
}

TEST_F(Glsl, ARewriteRepeatsNoWarning) {
    const std::string start =
        "#version 450\n#extension GL_no_such : enable\nvoid f(precise int a, int b) {\n}\n"
        "void main() { int i = 0; ";
    const std::size_t warnings = compile(start + "f(i, i); }").diagnostics.size();
    EXPECT_GT(warnings, 0U);
    for (const bool opengl : {false, true}) {
        options.opengl = opengl;
        const glsl::Result result = compile(start + "f(i, i++); }");
        EXPECT_TRUE(result.ok());
        EXPECT_EQ(result.diagnostics.size(), warnings) << opengl;
    }
}

TEST_F(Glsl, ThreadsGiveTheSameWords) {
    const auto source = [](std::size_t i) {
        return "#version 4" + std::to_string(3 + i % 4) + "0\nshared float s; void main() { s = sin(s) + " +
               std::to_string(i) + ".0; }";
    };
    std::vector<spirv::Words> together(32);
    parallel_for(together.size(), 4, [&](std::size_t i) { together[i] = compile(source(i)).words; });
    for (std::size_t i = 0; i < together.size(); ++i) EXPECT_EQ(together[i], words(source(i)));
}

}  // namespace
}  // namespace whittle::testing
