// whittle-glslc, whittle-glslang, whittle-opt and --batch. Names and spellings are those that glslc 2026.3
// and glslang 16.6 give.
#include "cli/program.hpp"
#include "support/text.hpp"

namespace whittle::testing {
namespace {

constexpr const char* kShader = R"(// A comment before the version.
#version 450
#include "size.glsl"
layout(local_size_x = SIZE) in;
layout(binding = 1) buffer Words { uint words[]; };
layout(constant_id = 7) const uint scale = 3u;
uint twice(uint x) { return x + x; }
void main() { words[0] = twice(words[1]) * scale; }
)";

class StandIn : public Program {
protected:
    StandIn() {
        write("src/size.glsl", "#ifndef SIZE\n#define SIZE 4\n#endif\n");
        write("src/s.comp", kShader);
    }

    Ran as(const std::string& name, const std::string& arguments) const {
        std::string other = program();
        return shell(other.insert(other.size() - 1, '-' + name) + ' ' + arguments);
    }

    std::string quietly(const std::string& name, const std::string& arguments) const {
        const Ran ran = as(name, arguments);
        EXPECT_EQ(ran.status, 0) << arguments;
        EXPECT_EQ(ran.err, "") << arguments;
        return ran.out;
    }

    std::string optimized_text(const std::string& flags) const {
        succeeds("build -O0 src/s.comp -o s.spv");
        quietly("opt", flags + " s.spv -o out.spv");
        return succeeds("dis out.spv");
    }
};

TEST_F(StandIn, GlslangWritesHeadersNumbersAndDepfiles) {
    quietly("glslang", "--quiet --target-env vulkan1.3 --vn shader --depfile s.d src/s.comp -o s.h");
    EXPECT_TRUE(contains(read("s.h"), "const uint32_t shader[] = {\n    0x07230203, 0x00010600,"));
    EXPECT_TRUE(read("s.d").starts_with("s.h:"));
    EXPECT_TRUE(contains(read("s.d"), "src/size.glsl"));
    quietly("glslang", "-V -x -o s.inc src/s.comp --target-env spirv1.3");
    EXPECT_TRUE(read("s.inc").starts_with("0x07230203,0x00010300,"));
    quietly("glslang", "-V src/s.comp");
    quietly("glslang", "-V -Isrc --stdin -S comp -o piped.spv <src/s.comp");
    EXPECT_EQ(read("comp.spv"), read("piped.spv"));
    EXPECT_TRUE(quietly("glslang", "--version").starts_with("Glslang Version: 11:"));
    EXPECT_TRUE(quietly("glslang", "--quiet").starts_with("Usage:"));
}

TEST_F(StandIn, GlslangRespellsItsFlags) {
    const std::pair<const char*, const char*> cases[] = {
        {"-V -DSIZE=8", "LocalSize 8 1 1"},
        {"-V --D SIZE=8 -USIZE", "LocalSize 4 1 1"},
        {"-V '-P#define TWICE(x) (x + x)' -DSIZE='TWICE(3)'", "LocalSize 6 1 1"},
        {"-V -P'#extension GL_GOOGLE_include_directive : require' --P '#define SIZE 2'", "LocalSize 2 1 1"},
        {"-V -DN=3 '-P#if N == 3' '-P#define SIZE 5' '-P#endif'", "LocalSize 5 1 1"},
        {"-V '-P#define SIZE 9' -USIZE '-Pconst int k = 7;' -DSIZE=k", "LocalSize 7 1 1"},
        {"-V --opengl '-Pconst int k = 7;' -DSIZE=k", "LocalSize 7 1 1"},
        {"-V --sbb 10", "Binding 11"},
        {"-V --shift-SSBO-binding frag 10 --sbb comp 20", "Binding 21"},
        {"-V -e start --source-entrypoint main", "\"start\""},
        {"-V -e start", "\"main\""},
        {"-V --rsb 3", "DescriptorSet 3"},
        {"-V -gVS", "OpFunctionCall"},
        {"-V -gV", "DebugDeclare"},
        {"-V -gVS -Os", "DebugValue"},
        {"--client vulkan100 -Od", "OpFunctionCall"},
        {"-G --spec 7=5", "OpConstant %uint 5"}};
    const bool has_variables = succeeds("--version").find("glslang 12.") == std::string::npos;
    for (const auto& [flags, expected] : cases) {
        if (!has_variables && contains(flags, "-gV")) continue;
        quietly("glslang", flags + std::string(" src/s.comp -o out.spv"));
        EXPECT_TRUE(contains(succeeds("dis out.spv"), expected)) << flags;
    }
    quietly("glslang", "-V src/s.comp -o out.spv");
    EXPECT_FALSE(contains(succeeds("dis out.spv"), "OpFunctionCall"));
}

TEST_F(StandIn, GlslangNamesWhatItRefuses) {
    const std::pair<const char*, const char*> cases[] = {{"", "give -V or -G"},
                                                         {"-V -R", "-R is not supported"},
                                                         {"-V --rsb frag", "--rsb needs a set"},
                                                         {"-V --sbb 10 0", "single descriptor sets"},
                                                         {"-V -UVULKAN", "defines that macro"},
                                                         {"-V a.comp", "one input"},
                                                         {"-V --sep other", "other is not supported"},
                                                         {"-V --vn", "--vn needs a value"}};
    for (const auto& [flags, message] : cases) {
        const Ran ran = as("glslang", std::string("src/s.comp ") + flags);
        EXPECT_EQ(ran.status, 2) << flags;
        EXPECT_TRUE(contains(ran.err, message)) << flags;
    }
}

TEST_F(StandIn, GlslcNamesItsOutputs) {
    write("src/plain.glsl", kShader);
    write("src/ray.COMP", kShader);
    const std::pair<const char*, const char*> cases[] = {
        {"src/s.comp", "a.spv"},
        {"-c src/s.comp", "s.comp.spv"},
        {"-S src/s.comp", "s.comp.spvasm"},
        {"-c -MD src/s.comp", "s.comp.spv.d"},
        {"-c -x glsl -fshader-stage=compute src/plain.glsl", "plain.spv"},
        {"-S -fshader-stage=compute src/plain.glsl", "plain.spvasm"},
        {"-c src/ray.COMP", "ray.spv"},
        {"-MD src/ray.COMP", "ray.spv.d"},
        {"-c src/s.comp -MD -MFjoined.d -oj.spv", "joined.d"},
    };
    for (const auto& [arguments, output] : cases) {
        EXPECT_FALSE(exists(output));
        quietly("glslc", arguments);
        EXPECT_TRUE(exists(output)) << arguments;
    }
    EXPECT_EQ(read("a.spv"), succeeds("build src/s.comp -o -"));
    EXPECT_EQ(as("glslc", "src/s.comp a.comp").status, 2);
}

TEST_F(StandIn, GlslcOptimizesUnlessItIsABuildForADebugger) {
    const auto has_call = [&](const std::string& flags) {
        return quietly("glslc", flags + " -S src/s.comp -o -").find("OpFunctionCall") != std::string::npos;
    };
    EXPECT_FALSE(has_call(""));
    EXPECT_FALSE(has_call("-O -g"));
    EXPECT_TRUE(has_call("-g"));
    EXPECT_TRUE(has_call("-O0"));
}

TEST_F(StandIn, NumbersCompileToTheSameWords) {
    EXPECT_TRUE(quietly("glslc", "-mfmt=c src/s.comp -o -").starts_with("{0x07230203,0x00010000,0x"));
    quietly("glslc", "-mfmt=c src/s.comp -o list.inc");
    quietly("glslc", "-mfmt=num src/s.comp -o numbers.inc");
    write("print.c", R"(#include <stdio.h>
const unsigned a[] =
#include "list.inc"
, b[] = {
#include "numbers.inc"
};
int main(void) { fwrite(a, 1, sizeof a, stdout); fwrite(b, 1, sizeof b, stdout); }
)");
    const std::string words = succeeds("build src/s.comp -o -");
    EXPECT_EQ(shell(WHITTLE_C_COMPILER " print.c -o print && ./print").out, words + words);
}

TEST_F(StandIn, PreprocessedTextCompilesAlikeAndKeepsItsLines) {
    const std::string text = quietly("glslc", "-E -DSIZE=16 src/s.comp");
    EXPECT_TRUE(text.starts_with("#version 450\n")) << text;
    EXPECT_TRUE(contains(text, "local_size_x = 16"));
    write("alone.comp", text);
    EXPECT_EQ(quietly("glslc", "-fshader-stage=comp - -o - <alone.comp"),
              succeeds("build -DSIZE=16 src/s.comp -o -"));

    write("src/bad.glsl", "// One.\n\n#version 450\n\nvoid main() { oops; }\n");
    quietly("glslc", "-E src/bad.glsl -o bad.comp");
    exits(1, "build bad.comp", "src/bad.glsl:5:");
}

TEST_F(StandIn, DependenciesAlone) {
    EXPECT_EQ(quietly("glslc", "-M src/s.comp a.comp"),
              "s.comp.spv: src/s.comp src/size.glsl\na.comp.spv: a.comp\n");
    quietly("glslc", "-M src/s.comp -o rule.d");
    EXPECT_EQ(read("rule.d"), "s.comp.spv: src/s.comp src/size.glsl\n");
    EXPECT_EQ(quietly("glslc", "-MM src/s.comp -MT t"), "t: src/s.comp src/size.glsl\n");
    EXPECT_FALSE(exists("s.comp.spv"));
}

TEST_F(StandIn, BindingBasesAndNanClamp) {
    const auto text = [&](const std::string& flags) {
        return quietly("glslc", flags + " -S src/s.comp -o -");
    };
    EXPECT_TRUE(contains(text("-fssbo-binding-base 10"), "Binding 11"));
    EXPECT_TRUE(contains(text("-fssbo-binding-base comp 20 -fubo-binding-base 5"), "Binding 21"));
    EXPECT_TRUE(contains(text("-fssbo-binding-base frag 20 -fpreserve-bindings"), "Binding 1\n"));
    write("min.comp",
          "#version 450\nlayout(binding = 0) buffer B { float a, b; };\nvoid main() { a = min(a, b); }");
    EXPECT_TRUE(contains(quietly("glslc", "-fnan-clamp -S min.comp -o -"), " NMin "));
}

TEST_F(StandIn, ResponseFiles) {
    write("inner", "-o \"my out.spv\"\r\n");
    write("outer", "-DSIZE=8\nsrc/s.comp @inner");
    quietly("glslc", "@outer");
    EXPECT_EQ(read("my out.spv"), succeeds("build -DSIZE=8 src/s.comp -o -"));
    exits(1, "build @missing", "missing: error: cannot read");
}

TEST_F(StandIn, WhatCannotBeHonouredIsRefusedByName) {
    const Names before = files();
    const std::string cases[][3] = {
        {"glslc", "-x wgsl", "'wgsl'"},
        {"glslc", "-fresource-set-binding t0,1", "not a register, a set and a binding"},
        {"glslc", "'-flimit=MaxLights 8'", "-flimit is not supported"},
        {"glslc", "-fno-such", "-fno-such"},
        {"glslc", "-mfmt=hex", "'hex'"},
        {"glslc", "-S -mfmt=c", "-mfmt"},
        {"glslc", "-fubo-binding-base 010", "'010' may be octal"},
        {"glslc", "-E --check", "--check"},
        {"opt", "--set-spec-const-default-value 0:010", "'010' may be octal"},
        {"opt", "--switch-descriptorset=1:2", "--switch-descriptorset is not supported"},
        {"opt", "--target-env=opencl2.0", "opencl2.0"},
    };
    for (const auto& [name, flags, message] : cases) {
        const Ran ran = as(name, flags + " m.spv -o out.spv");
        EXPECT_EQ(ran.status, 2) << flags;
        EXPECT_TRUE(contains(ran.err, message));
    }
    EXPECT_EQ(files(), before);
}

TEST_F(StandIn, GlslangDescribesOnlyPlacesThatTheSourceHas) {
    const Ran first = as("glslang", "-V -gVS a.comp");
    if (contains(first.err, "warning: the variables are not described")) GTEST_SKIP() << first.err;
    write("pair.glsl",
          "\n\n\nstruct Pair {\n        uint first;\n\n\n\n\n\n\n\n\n\n\n        uint second;\n};\n");
    const std::string head =
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"pair.glsl\"\n\n\n"
        "layout(binding = 0) buffer B { Pair pair; };\n";
    const std::string code = "void main() { uint own = pair.first; pair.second = own; } // last\n";
    write("included.comp", head + code);
    write("renumbered.comp", head + "#line 500\n" + code);
    for (const std::string flags : {" -V -gVS", " --target-env vulkan1.3 -gVS", " -V -gVS -Os"}) {
        quietly("glslang", "renumbered.comp" + flags);
        EXPECT_FALSE(contains(succeeds("dis comp.spv"), "// last")) << flags;
        quietly("glslang", "included.comp" + flags);
        EXPECT_TRUE(contains(succeeds("dis comp.spv"), "// last")) << flags;
    }
}

TEST_F(StandIn, GlslangTakesHlsl) {
    write("s.vert", R"(RWStructuredBuffer<uint> words : register(u1);
Texture2D picture : register(t4);
float4 start() : SV_Position { words[0] = 1; Texture2D own = picture; return own.Load(int3(0, 0, 0)); })");
    const Ran ran = as(
        "glslang",
        "-V -D -e run --sep start --hlsl-iomap --suavb 20 --rsb frag t4 5 6 --rsb vert t4 2 9 --iy s.vert");
    if (contains(ran.err, "was built without HLSL")) GTEST_SKIP() << ran.err;
    const std::string text = succeeds("dis vert.spv");
    for (const char* expected : {"\"run\"", "Binding 21", "DescriptorSet 2", "Binding 9", "OpFNegate"})
        EXPECT_TRUE(contains(text, expected)) << expected;
    EXPECT_TRUE(contains(as("glslang", "-V -D -e strat s.vert").err, "error: there is no function 'strat'"));
    write("a.vert", "#version 450\nvoid main() { gl_Position = vec4(1); }");
    EXPECT_TRUE(
        contains(as("glslang", "-V --iy a.vert").err, "error: the position's y is inverted only in HLSL"));
}

TEST_F(StandIn, NoOutputReplacesItsCommand) {
    write("lines", "a.comp -o lines");
    for (const char* arguments : {"build @lines", "build --batch lines"}) {
        exits(1, arguments, "would replace the file that holds its command");
        EXPECT_EQ(read("lines"), "a.comp -o lines");
    }
}

TEST_F(StandIn, GlslcTakesHlsl) {
    write("s.txt", R"(RWStructuredBuffer<uint> words : register(u1);
        void put(uint at) { words[at] = VALUE; }
        [numthreads(2, 1, 1)] void start() { put(1); })");
    const Ran ran = as("glslc",
                       "-x hlsl -fshader-stage=comp -fentry-point=start -DVALUE=77 -fhlsl_functionality1 "
                       "-fresource-set-binding u1 2 5 u2 3 4 -O0 -S s.txt -o -");
    if (contains(ran.err, "was built without HLSL")) GTEST_SKIP() << ran.err;
    for (const char* part : {"LocalSize 2 1 1", "%uint_77", "DescriptorSet 2", "Binding 5"})
        EXPECT_TRUE(contains(ran.out, part)) << ran.err;
}

TEST_F(StandIn, GlslcPassesAStructuredBufferToAFunction) {
    write("s.hlsl", R"(RWStructuredBuffer<uint> words : register(u0);
        void put(RWStructuredBuffer<uint> to, uint at) { to[at] = at; }
        [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { put(words, id.x); })");
    const Ran ran = as("glslc", "-x hlsl -fshader-stage=comp s.hlsl -o out.spv");
    if (contains(ran.err, "was built without HLSL")) GTEST_SKIP() << ran.err;
    EXPECT_EQ(ran.status, 0) << ran.err;
    succeeds("val out.spv");
}

TEST_F(StandIn, OptLegalizesAndClamps) {
    EXPECT_FALSE(contains(optimized_text("--legalize-hlsl"), "OpFunctionCall"));
    EXPECT_TRUE(contains(optimized_text("--graphics-robust-access -O"), "SClamp"));
    std::string text = succeeds("dis s.spv");
    write("bad.spvasm", text.replace(text.find("OpIMul"), 6, "OpFMul"));
    const Ran ran = as("opt", "--legalize-hlsl bad.spvasm -o bad.spv");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "invalid even after legalization"));
}

TEST_F(StandIn, OptDoesOnlyWhatIsAsked) {
    const std::string plain =
        optimized_text("--preserve-bindings --scalar-block-layout --target-env vulkan1.1");
    EXPECT_EQ(read("out.spv"), read("s.spv"));
    EXPECT_TRUE(contains(plain, "OpFunctionCall"));
    write("passes", "# Ours.\n--merge-return\n--inline-entry-points-exhaustive\n");
    for (const char* flags : {"-O", "-Os", "-Oconfig=passes", "--scalar-replacement=100"})
        EXPECT_FALSE(contains(optimized_text(flags), "OpFunctionCall")) << flags;
    EXPECT_FALSE(contains(optimized_text("--strip-debug"), "OpName"));
    EXPECT_EQ(quietly("opt", "-O -o - <s.spv"), succeeds("build s.spv -o -"));
    EXPECT_EQ(as("opt", "-O s.spv").status, 2);
}

TEST_F(StandIn, OptSetsAndFreezesSpecializationConstants) {
    const std::string set = optimized_text("--set-spec-const-default-value '7:9'");
    EXPECT_TRUE(contains(set, "OpSpecConstant %uint 9"));
    EXPECT_TRUE(contains(set, "SpecId 7"));
    const std::string frozen = optimized_text("--set-spec-const-default-value=7:9 --freeze-spec-const");
    EXPECT_TRUE(contains(frozen, "%scale = OpConstant %uint 9"));
    EXPECT_FALSE(contains(frozen, "Spec"));
}

TEST_F(StandIn, OptStripsWhatIsNotSemantic) {
    write(
        "print.comp",
        "#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT(\"%d\", 1); }");
    succeeds("build print.comp -o print.spv");
    EXPECT_TRUE(contains(succeeds("dis print.spv"), "NonSemantic"));
    quietly("opt", "--strip-nonsemantic print.spv -o print.spv");
    EXPECT_FALSE(contains(lower_case(succeeds("dis print.spv")), "semantic"));
    succeeds("val print.spv");
}

TEST_F(StandIn, ABatchGivesWhatItsLinesGiveAlone) {
    write("lines",
          "# Each way to write a line.\r\n\r\n"
          "src/s.comp -o 1.spv\r\n"
          "whittle build src/s.comp -DSIZE=2 -o \"two words.spv\" -MD\r\n"
          "/sdk/bin/glslc -c -Os src/s.comp\r\n"
          "spirv-opt.exe --strip-debug m.spv -o 4.spv");
    succeeds("build --batch lines -DSIZE=32");
    EXPECT_EQ(read("1.spv"), succeeds("build src/s.comp -DSIZE=32 -o -"));
    EXPECT_EQ(read("two words.spv"), succeeds("build src/s.comp -DSIZE=2 -o -"));
    EXPECT_EQ(read("two words.spv.d"), "two\\ words.spv: src/s.comp src/size.glsl\n");
    EXPECT_EQ(read("s.comp.spv"), succeeds("build src/s.comp -DSIZE=32 -Os -o -"));
    EXPECT_EQ(read("4.spv"), succeeds("build -O0 --strip m.spv -o -"));
}

TEST_F(StandIn, AWrongLineStopsABatchBeforeItStarts) {
    const std::pair<const char*, const char*> cases[] = {
        {"a.comp -O3", "lines:2: error: unknown option -O3"},
        {"a.comp -o \"x", "lines:2: error: a \" is not closed"},
        {"a.comp -Os -o 1.spv", "lines:2: error: line 1 writes 1.spv too"},
        {"1.spv -o 2.spv", "lines:1: error: 1.spv is the input of line 2"},
        {"a.comp --help", "lines:2: error: a line cannot ask for help"},
        {"--batch lines", "lines:2: error: "},
    };
    for (const auto& [line, message] : cases) {
        write("lines", std::string("a.comp -o 1.spv\n") + line);
        exits(2, "build --batch lines", message);
        EXPECT_FALSE(exists("1.spv"));
    }
}

TEST_F(StandIn, ALineCannotIncludeWhatAnotherWrites) {
    write("table.inc", "1u");
    write("uses.comp", "#version 450\nconst uint t[] = {\n#include \"table.inc\"\n};\nvoid main() {}");
    write("lines", "uses.comp -o 1.spv\na.comp -mfmt=num -o table.inc\n");
    exits(1, "build --batch lines", "would replace the include table.inc");
    EXPECT_FALSE(exists("1.spv"));
}

TEST_F(StandIn, AnEditedModuleIsCheckedAsEdited) {
    write("k.comp",
          "#version 450\nlayout(constant_id = 0) const float k = 3.0;\nlayout(binding = 0) buffer B { float "
          "w; };\nvoid main() { w = k; }");
    succeeds("build k.comp -o k.spv");
    write("lines", "spirv-opt -O --set-spec-const-default-value 0:7 k.spv -o c.spv");
    succeeds("build --check --batch lines");
    EXPECT_TRUE(
        contains(as("opt", "--set-spec-const-default-value 0:0x10 k.spv -o c.spv").err, "in decimal"));
}

TEST_F(StandIn, InliningOverridesTheLevelForSize) {
    write("big.comp",
          "#version 450\nlayout(binding = 0) buffer B { uint w[]; };\n"
          "void f(uint i) { w[i] = w[w[w[i] + 1u] * 3u] ^ w[w[i + 2u] >> 3]; }\nvoid main() { f(w[0]); "
          "f(w[1]); f(w[2]); f(w[3]); }");
    succeeds("build -O0 big.comp -o big.spv");
    quietly("opt", "-Os big.spv -o small.spv");
    EXPECT_TRUE(contains(succeeds("dis small.spv"), "OpFunctionCall"));
    quietly("opt", "--inline-entry-points-exhaustive -Os big.spv -o flat.spv");
    EXPECT_FALSE(contains(succeeds("dis flat.spv"), "OpFunctionCall"));
}

TEST_F(StandIn, AWrongShaderFailsOnlyItsLine) {
    write("lines", "src/s.comp -DSIZE=oops -o 1.spv\nsrc/s.comp -o 2.spv\n");
    exits(1, "build --batch - <lines", "<stdin>:1: note: in this build");
    EXPECT_FALSE(exists("1.spv"));
    EXPECT_TRUE(exists("2.spv"));
}

}  // namespace
}  // namespace whittle::testing
