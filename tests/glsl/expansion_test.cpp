// The limit on macros.
#include "common/scratch.hpp"
#include "glsl/compile.hpp"

namespace whittle::testing {
namespace {

/// On one line each from line 2: M1 is two of M0, and so on up to M40.
std::string doubling(const std::string& first = "1 +") {
    std::string text = "#version 450\n#define M0 " + first + '\n';
    for (int i = 1; i <= 40; ++i)
        text += "#define M" + std::to_string(i) + " M" + std::to_string(i - 1) + " M" +
                std::to_string(i - 1) + '\n';
    return text;
}

std::string nested(const std::string& macro, const std::string& innermost) {
    std::string text;
    for (int i = 0; i < 40; ++i) text += macro + '(';
    return text + innermost + std::string(40, ')');
}

std::string last_message(const glsl::Result& result) {
    return result.diagnostics.empty() ? "" : to_string(result.diagnostics.back());
}

TEST(Expansion, MacrosThatDoubleAreRefusedWhereTheyAreUsed) {
    const std::string uses[] = {
        "\nint x = M40 1;",
        "\n#if M40 1\n#endif",
        "#if 0\n#elif M40 1\n#endif",
        "\n#line M40 1",
        "#define DROP(x)\nDROP(M40)",
        "#define TWICE(x) x x\n" + nested("TWICE", "1"),
        "#define JOIN(a, b) a ## b\nJOIN(M, 40)",
        "#if defined(GL_core_profile) && VULKAN == 100 && __VERSION__ > 400\nM40\n#endif",
        "int x = \\\n0; M40",
        "#pragma shader_stage(compute)\nM40",
    };
    for (const std::string& use : uses) {
        for (const auto run : {glsl::compile, glsl::preprocess}) {
            const std::string message =
                last_message(run(doubling() + use + "\nvoid main() {}", "a.comp", {}, {}));
            EXPECT_TRUE(message.starts_with(use.starts_with("int") ? "a.comp:43:" : "a.comp:44:")) << message;
            EXPECT_TRUE(contains(message, "macros expand to more than 16 MiB"));
        }
    }
    // They need make no text to take for ever.
    EXPECT_TRUE(
        contains(last_message(glsl::compile(doubling("") + "M40", "a.comp")), "'M40': macros expand"));
}

TEST(Expansion, TheLimitFollowsIncludesLinkedFilesAndFlags) {
    const Scratch scratch;
    scratch.write("b.glsl", "\n\n  START\n");
    glsl::Options options;
    options.macros = {{"START", "M40"}};
    EXPECT_TRUE(contains(
        last_message(glsl::compile(doubling() + "#include \"b.glsl\"", scratch.path("a.comp"), options)),
        "b.glsl:3:3: error: 'START': macros expand"));
    options.opengl = true;
    options.linked = {scratch.write("c.glsl", doubling() + "START")};
    EXPECT_TRUE(
        contains(last_message(glsl::compile("#version 450\n", "a.comp", options)), "c.glsl:43:1: error"));
}

TEST(Expansion, WhatIsNotExpandedCostsNothing) {
    for (const char* harmless :
         {"#if 2 * (3 - 1) != 04 || defined GL_ES\nM40\n#endif", "#ifdef GL_core_profile\n#else\nM40\n#endif",
          "#if 1\n#elif M40\n#endif", "// M40\n/* M40 */", "#undef M39\n#define M39\nM40",
          "#define JOIN(a) a ## x\n#define SELF SELF\nint SELF, JOIN(M4);"}) {
        const glsl::Result result = glsl::compile(doubling() + harmless + "\nvoid main() {}", "a.comp");
        EXPECT_TRUE(result.ok()) << harmless << last_message(result);
    }
    EXPECT_GT(glsl::preprocess(doubling() + "M18", "a.comp", {}, {}).text.size(), 1U << 19);
}

}  // namespace
}  // namespace whittle::testing
