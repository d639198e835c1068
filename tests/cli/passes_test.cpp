// `whittle passes`, and the options that skip, print, time and blame a pass.
#include "common/scratch.hpp"

#include <regex>

namespace whittle::testing {
namespace {

const char* const kLoop = R"(#version 450
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    for (uint k = 0u; k < 4u; k++) data[k] = data[k + 4u] % 8u * k;
})";

std::size_t count_of(const std::string& text, const std::string& pattern) {
    const std::regex wanted(pattern);
    return static_cast<std::size_t>(
        std::distance(std::sregex_iterator(text.begin(), text.end(), wanted), {}));
}

class Passes : public ::testing::Test, protected Scratch {
    void SetUp() override { write("a.comp", kLoop); }
};

TEST_F(Passes, AreListedOneOnEachLine) {
    const Ran ran = whittle("passes");
    EXPECT_EQ(ran.status, 0);
    EXPECT_GT(count_of(ran.out, "\n"), 40U);
    EXPECT_EQ(count_of(ran.out, "[a-z_]+ +[A-Z].*\n"), count_of(ran.out, "\n"));
}

TEST_F(Passes, AreExplainedInGlsl) {
    const std::string notes = whittle("build a.comp -o a.spv --explain --tune-for literal").err;
    EXPECT_TRUE(contains(notes, "a.comp:4: note: x * A => x << findLSB(A)"));
    EXPECT_FALSE(contains(notes, "IMul"));
}

TEST_F(Passes, HandTheirWorkBackAsGlsl) {
    EXPECT_EQ(whittle("build a.comp --emit-glsl --tune-for literal --out-dir out").status, 0);
    const std::string source = read("out/a.comp.glsl");
    EXPECT_TRUE(contains(source, "uint data[];"));
    EXPECT_TRUE(contains(source, " & 7u"));
    EXPECT_FALSE(contains(source, "for ("));
    write("again.comp", source);
    EXPECT_EQ(whittle("check a.comp again.comp").status, 0);
    for (const std::string flags : {"--hoist", "--header words", "-mfmt=c"})
        EXPECT_EQ(whittle("build a.comp --emit-glsl " + flags).status, 2) << flags;
}

TEST_F(Passes, CanBeSkipped) {
    EXPECT_EQ(count_of(whittle("build a.comp -S -o - --tune-for literal").out, "OpLoopMerge"), 0U);
    const std::string skipping =
        whittle(
            "build a.comp -S -o - --tune-for literal --skip-pass unroll_loops --skip-pass "
            "apply_algebra_rules --skip-pass apply_machine_rules "
            "--skip-pass apply_range_rules")
            .out;
    EXPECT_EQ(count_of(skipping, "OpLoopMerge"), 1U);
    EXPECT_EQ(count_of(skipping, "OpUMod"), 1U);
    EXPECT_EQ(whittle("check a.comp --skip-pass unroll_loops").status, 0);
    write("lines",
          "glslc -O a.comp -o b.spv --tune-for literal --skip-pass unroll_loops\n"
          "spirv-opt -O a.spv -o c.spv --tune-for=literal "
          "--skip-pass=unroll_loops\n");
    EXPECT_EQ(whittle("build -O0 a.comp -o a.spv").status + whittle("build --batch lines").status, 0);
    EXPECT_EQ(count_of(whittle("dis b.spv").out + whittle("dis c.spv").out, "OpLoopMerge"), 2U);
}

TEST_F(Passes, CanBeForced) {
    EXPECT_EQ(count_of(whittle("build a.comp -S -o -").out, "OpLoopMerge"), 1U);
    for (const char* flag : {"--force-pass unroll_loops", "--skip-pass keep_plain_form"})
        EXPECT_EQ(count_of(whittle(std::string("build a.comp -S -o - ") + flag).out, "OpLoopMerge"), 0U);
}

TEST_F(Passes, AWrongUseIsRefused) {
    for (const char* line : {"build a.comp --skip-pass unroll", "build a.comp --print-after unroll",
                             "build a.comp --force-pass unroll", "build a.comp --tune-for intel",
                             "passes a.comp", "passes --counts", "check a.comp a.comp --skip-pass simplify"})
        EXPECT_EQ(whittle(line).status, 2) << line;
    EXPECT_TRUE(contains(whittle("build a.comp --skip-pass unroll").err, "no pass is named 'unroll'"));
    EXPECT_EQ(files(), std::vector<std::string>{"a.comp"});
}

TEST_F(Passes, ArePrintedAndTimedBesideTheSameOutput) {
    const Ran ran = whittle(
        "build a.comp -o - --tune-for literal --print-after promote_variables --print-after find_winners "
        "--time-passes");
    EXPECT_EQ(ran.out, whittle("build a.comp -o - --tune-for literal").out);
    EXPECT_TRUE(contains(ran.err, "; a.comp\n; after promote_variables\n"));
    EXPECT_TRUE(contains(ran.err, "Phi u32"));
    EXPECT_TRUE(contains(ran.err, "AccessChain ptr @Data "));
    EXPECT_TRUE(contains(ran.err, "a.comp: note: find_winners did not run, or changed nothing"));
    EXPECT_EQ(count_of(ran.err, "\nunroll_loops +[0-9.]+ +[0-9.]+% +[0-9]+ +1\n"), 1U) << ran.err;
}

TEST_F(Passes, AreCountedOverAllFilesThatBuild) {
    write("b.comp", kLoop);
    write("wrong.comp", "#version 450\nvoid main() { x; }");
    const Ran ran = whittle("passes --counts --tune-for literal a.comp wrong.comp b.comp");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "wrong.comp:2"));
    EXPECT_TRUE(contains(ran.out, " 2  unroll_loops\n"));
    EXPECT_TRUE(contains(ran.out, " 0  inline_calls\n"));
    EXPECT_TRUE(contains(ran.out, " 2  apply_algebra_rules: (UMod "));
    EXPECT_EQ(files().size(), 3U);
}

// Infinity times 0 is a NaN, which --fast-math gives up.
TEST_F(Passes, CheckNamesTheRuleThatMadeADifference) {
    write("zero.comp", R"(#version 450
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    float infinite = uintBitsToFloat((data[0] & 0x80000000u) | 0x7F800000u);
    data[1] = isnan(infinite * 0.0) ? 7u : data[0];
})");
    const Ran ran = whittle("build zero.comp --fast-math --check");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err,
                         "is apply_fast_math_rules, with the rule `(FMul x 0.0) => 0.0`; --skip-pass "
                         "apply_fast_math_rules avoids it"));
    EXPECT_TRUE(
        contains(whittle("check zero.comp --fast-math --json").out, R"x("rule": "(FMul x 0.0) => 0.0")x"));
    EXPECT_EQ(whittle("build zero.comp --fast-math --check --skip-pass apply_fast_math_rules").status, 0);
}

}  // namespace
}  // namespace whittle::testing
