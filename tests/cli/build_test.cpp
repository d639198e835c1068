#include "cli/program.hpp"

namespace whittle::testing {
namespace {

using Build = Program;

TEST_F(Build, NamesItsOutputs) {
    write("text/t.spvasm", module_text());
    succeeds("build a.comp m.spv text/t.spvasm --out-dir out/deep");
    succeeds("build -c text/t.spvasm");
    EXPECT_EQ(files(), (Names{"a.comp", "m.spv", "out/deep/a.comp.spv", "out/deep/m.spv",
                              "out/deep/t.spvasm.spv", "t.spvasm.spv", "text/t.spvasm"}));
    succeeds("val out/deep/* --target-env=vulkan1.0");
}

TEST_F(Build, StreamsAndInPlace) {
    succeeds("build a.comp -o a.spv");
    EXPECT_EQ(succeeds("build -fshader-stage=compute - -o - <a.comp"), read("a.spv"));
    const std::string optimized = succeeds("build m.spv -o -");
    succeeds("build m.spv -o m.spv");
    EXPECT_EQ(read("m.spv"), optimized);
}

TEST_F(Build, AddsToADescriptorThatIsNamed) {
    succeeds("build a.comp -o a.spv");
    EXPECT_EQ(shell("echo x; " + program() + " build a.comp -o /dev/stdout").out, "x\n" + read("a.spv"));
}

TEST_F(Build, AStageTooNewForItsVersionPrintsOneLine) {
    write("old.comp", "void main() {}\n");
    write("old.geom", "#version 140\nvoid main() {}\n");
    const Ran ran = whittle("build old.comp old.geom --out-dir out");
    EXPECT_EQ(ran.status, 1);
    EXPECT_EQ(ran.out, "");
    EXPECT_TRUE(contains(ran.err, "old.geom:1:1: error: this stage needs a later GLSL"));
}

TEST_F(Build, WritesIntoAPipeWithoutReplacingIt) {
    const Ran ran = shell("mkfifo pipe && { timeout 60 cat pipe & " + program() +
                          " build -O0 m.spv -o pipe; wait; } && test -p pipe");
    EXPECT_EQ(ran.status, 0);
    EXPECT_EQ(ran.out, module);
}

TEST_F(Build, OneBadFileDoesNotStopTheOthersAtAnyThreadCount) {
    // The largest is built first, and must still be reported last.
    write("b.comp", "#version 450\nint i = x;\n");
    write("c.comp", "#version 450\nint i = y;" + std::string(5000, ' '));
    for (const std::string threads : {"1", "4"}) {
        const Ran ran =
            whittle(("build b.comp a.comp c.comp m.spv -j" + threads).append(" --out-dir j").append(threads));
        EXPECT_EQ(ran.status, 1);
        EXPECT_EQ(
            ran.err,
            "b.comp:2:9: error: 'x': undeclared identifier\nc.comp:2:9: error: 'y': undeclared identifier\n"
            "whittle: note: 2 of 4 inputs failed\n");
    }
    EXPECT_EQ(read("j1/a.comp.spv") + read("j1/m.spv"), read("j4/a.comp.spv") + read("j4/m.spv"));
    EXPECT_FALSE(exists("j1/b.comp.spv"));
}

TEST_F(Build, ShowsColourAndProgressOnATerminal) {
    if (shell("script --version").status != 0) GTEST_SKIP() << "util-linux's script is not installed";
    const Ran ran = shell("TERM=xterm NO_COLOR= script -qc '" + program() +
                          " build m.spv none --out-dir o' log </dev/null");
    EXPECT_TRUE(contains(ran.out, "] 2/2"));
    EXPECT_TRUE(contains(ran.out, "\033[1;31merror: "));
}

TEST_F(Build, CopiesAModuleWithAnUnknownInstruction) {
    write("new.spv", as_bytes(module_with_unknown_opcode()));
    exits(0, "build new.spv -o checked.spv", "opcode 9999");
    exits(0, "build new.spv -o unchecked.spv --no-validate", "9999");
    EXPECT_EQ(read("checked.spv"), read("new.spv"));
    EXPECT_EQ(read("unchecked.spv"), read("new.spv"));
}

TEST_F(Build, WarningsCanBeHiddenOrFatal) {
    write("w.comp", "#version 450\n#extension GL_EXT_none : enable\nvoid main() {}\n");
    exits(1, "build w.comp -Werror", "w.comp:2:1: error: ");
    EXPECT_FALSE(exists("w.comp.spv"));
    exits(0, "build w.comp", "w.comp:2:1: warning: ");
    succeeds("build w.comp -w -Werror");
}

TEST_F(Build, TakesGlslcsFlags) {
    write("inc/n.glsl", "layout(local_size_x = N, local_size_y = M) in;\n");
    write("s.glsl", "#include <n.glsl>\nvoid main() {}\n");
    succeeds(
        "build -c -Os -O0 -g -std=450core -DN=3 -DN=5 -D M=7 -Iinc -fentry-point=go --target-env=vulkan1.1 "
        "--target-spv=spv1.2 s.glsl -fshader-stage=comp -os.spv");
    const std::string text = succeeds("dis s.spv");
    for (const char* part : {"Version: 1.2", "LocalSize 5 7 1", "\"go\"", "OpString \"inc/n.glsl\""})
        EXPECT_TRUE(contains(text, part));
}

TEST_F(Build, PassesItsFlagsToTheOptimizer) {
    write("s.comp", R"(#version 450
        #include <whittle/assume.glsl>
        layout(constant_id = 4) const uint gain = 2;
        layout(binding = 0) buffer B { uint value; };
        uint twice() { return gain * 2; }
        void main() { ASSUME(value < 9); value = twice(); })");
    const auto text = [&](const std::string& flags) {
        succeeds("build s.comp -o s.spv " + flags);
        return succeeds("dis s.spv");
    };
    const std::string untouched = text("-O0");
    EXPECT_TRUE(contains(untouched, "OpFunctionCall") && contains(untouched, "SpecId 4") &&
                contains(untouched, "OpName"));
    EXPECT_FALSE(contains(untouched, "OpAssumeTrue") || contains(untouched, "expect_assume"));
    const std::string baked = text("--spec 4=1 --spec 4=21 --strip");
    EXPECT_TRUE(contains(baked, "OpConstant %uint 42"));
    EXPECT_FALSE(contains(baked, "OpFunctionCall") || contains(baked, "SpecId") || contains(baked, "OpName"));
    exits(1, "build s.comp -o s.spv --spec 4=many", "s.comp: error: ");
}

TEST_F(Build, AStageFlagIsForTheInputsAfterIt) {
    write("v.glsl", kEmptyShader);
    write("f.glsl", kEmptyShader);
    succeeds("build a.comp -fshader-stage=vert v.glsl -fshader-stage=frag f.glsl");
    EXPECT_TRUE(contains(succeeds("dis a.comp.spv"), "OpEntryPoint GLCompute"));
    EXPECT_TRUE(contains(succeeds("dis v.glsl.spv"), "OpEntryPoint Vertex"));
    EXPECT_TRUE(contains(succeeds("dis f.glsl.spv"), "OpEntryPoint Fragment"));
}

TEST_F(Build, CompilesAVeryLongExpression) {
    std::string source = "#version 450\nshared uint s;\nvoid main() { s = s";
    for (int i = 0; i < 40000; ++i) source += "^s";
    write("x.comp", source + "; }");
    write("y.comp", source + "; }");
    succeeds("build -O0 --no-validate -j2 x.comp y.comp");
    EXPECT_GT(read("y.comp.spv").size(), 40000U * 20);
}

TEST_F(Build, TheHeaderCompilesToTheModule) {
    write("a/m.spv", module);
    succeeds("build -O0 a/m.spv --header shader_code -o m.h");
    write("main.c",
          "#include \"m.h\"\n#include \"m.h\"\n#include <stdio.h>\n"
          "int main(void) { return fwrite(shader_code, sizeof shader_code, 1, stdout) != 1; }\n");
    const Ran ran = shell(WHITTLE_C_COMPILER " -std=c99 -Wall -Werror main.c -o main && ./main");
    EXPECT_EQ(ran.err, "");
    EXPECT_EQ(ran.out, module);
}

TEST_F(Build, NinjaRebuildsWhenAnIncludeChanges) {
    write("my lib/$#.glsl", "\n");
    write("my lib/b.glsl", "#include \"$#.glsl\"\n#include <whittle/assume.glsl>\n");
    write("s.comp", "#version 450\n#include \"my lib/b.glsl\"\nvoid main() {}\n");
    succeeds("build s.comp -o s.spv -MF deps -MT all");
    EXPECT_EQ(read("deps"), "all: s.comp my\\ lib/b.glsl my\\ lib/$$\\#.glsl\n");

    if (shell("ninja --version").status != 0) GTEST_SKIP() << "ninja is not installed";
    write("build.ninja", "rule glsl\n  command = " + program() +
                             " build $in -o $out -MD\n  depfile = $out.d\nbuild s.spv: glsl s.comp\n");
    EXPECT_EQ(shell("ninja").status, 0);
    EXPECT_TRUE(contains(shell("ninja -n").out, "no work to do"));
    EXPECT_FALSE(contains(shell("touch -t 209901010000 'my lib/$#.glsl' && ninja -n").out, "no work to do"));
}

TEST_F(Build, StatsCountFunctionBodies) {
    write("n.spv", module);
    EXPECT_EQ(succeeds("build -O0 m.spv n.spv --out-dir o --stats"),
              "m.spv: 4 -> 4 instructions\nn.spv: 4 -> 4 instructions\ntotal: 8 -> 8 instructions\n");
    const Ran ran = whittle("build -O0 m.spv -o - --stats");
    EXPECT_EQ(ran.out, module);
    EXPECT_EQ(ran.err, "m.spv: 4 -> 4 instructions\n");
}

}  // namespace
}  // namespace whittle::testing
