// Shaders that would grow without bound if all were inlined, unrolled or split.
#include "passes/modules.hpp"

#include <gtest/gtest.h>

namespace whittle::testing {
namespace {

/// The budget of docs/optimizer.md, with room for the labels and branches that it does not count.
void expect_bounded(const std::string& source, const char* what_stays) {
    const spirv::Words before = compile(source);
    for (const Level level : {Level::Speed, Level::Size}) {
        OptimizeOptions options;
        options.level = level;
        const spirv::Words after = optimized(before, options);
        EXPECT_LT(spirv::count_body_instructions(after),
                  2 * (32768 + 7 * spirv::count_body_instructions(before)));
        EXPECT_GT(count_of(ir_text(after), what_stays), 0U);
    }
}

std::string call(int number, const std::string& argument) {
    return 'f' + std::to_string(number) + '(' + argument + ')';
}

TEST(Growth, ACallTreeThatDoublesAtEachLevel) {
    std::string source = "uint f0(uint x) { return x * x + 1u; }\n";
    for (int i = 1; i <= 60; ++i) {
        source +=
            "uint " + call(i, "uint x") + " { return " + call(i - 1, call(i - 1, "x") + " ^ x") + "; }\n";
    }
    expect_bounded(source + "void main() { dst[ID] = f60(src[ID]); }", "FunctionCall");
}

TEST(Growth, AChainOfCallsDeeperThanSpirvCanNest) {
    std::string source = "uint f0(uint x) { return x; }\n";
    for (int i = 1; i <= 1200; ++i) {
        source += "uint " + call(i, "uint x") + " { if (src[x & 7u] < 9u) return 1u; return " +
                  call(i - 1, "x + 1u") + " * x; }\n";
    }
    expect_bounded(source + "void main() { dst[ID] = f1200(ID); }", "FunctionCall");
}

TEST(Growth, MoreReturnsInABranchThanSpirvCanNest) {
    std::string source = "uint f(uint x) { if (x != 7u) { if (x == 9u) return 1u; uint at = ID + (x & 8u);\n";
    for (int i = 0; i < 1100; ++i) source += "dst[at] = x = x * 3u + src[x & 7u]; if (x < 5u) return x;\n";
    const std::string text =
        ir_text(optimized(compile(source + "} return 2u; } void main() { dst[0] = f(ID); }")));
    EXPECT_EQ(count_of(text, "Switch") + count_of(text, "FunctionCall"), 0U);
}

TEST(Growth, LoopsWithinLoops) {
    std::string source = "void main() { uint s = ID;\n";
    for (int i = 0; i < 14; ++i) source += "for (int k = 0; k < 4; k++)\n";
    expect_bounded(source + "s = s * s + src[s & 7u]; dst[ID] = s; }", "Repeat");
}

TEST(Growth, ManyCasesThatEachSetAVariable) {
    std::string source = "void main() {\n";
    std::string cases;
    std::string sum = "0u";
    for (int i = 0; i < 600; ++i) {
        const std::string name = 'v' + std::to_string(i);
        source += "uint " + name + " = ID;\n";
        cases += "case " + std::to_string(i) + "u: " + name + " = 1u; break;\n";
        sum += " ^ " + name;
    }
    const spirv::Words before = compile(source + "switch (src[ID]) {" + cases + "} dst[ID] = " + sum + "; }");
    EXPECT_LT(optimized(before).size(), 2 * before.size());
}

TEST(Growth, ManyCopiesOfALargeArray) {
    std::string source = "void main() { uint a[1000], b[1000]; a[0] = ID; b[1] = ID;\n";
    for (int i = 0; i < 200; ++i)
        source += "if (src[" + std::to_string(i) + "] > 5u) { a = b; a[2] = 1u; } else b = a;\n";
    expect_bounded(source + "dst[ID] = a[1] + b[0]; }", "Variable");
}

}  // namespace
}  // namespace whittle::testing
