// Recipes, as `whittle build` replays them.
#include "driver/recipe.hpp"

#include "common/scratch.hpp"
#include "shader.hpp"

namespace whittle::tune {
namespace {

using testing::contains;
using testing::Ran;

class Recipes : public ::testing::Test, public testing::Scratch {
protected:
    Recipes() {
        driver::Diagnostics diagnostics;
        const driver::Input input = driver::load_input(write("a.comp", kShader), {}, diagnostics);
        text = driver::write_recipe({Level::Speed, TuneFor::Literal, {"inline_calls"}, {"unroll_loops"}},
                                    input, "two\nlines");
        write("r", text);
    }

    std::string built(const std::string& flags) const {
        const Ran ran = whittle("build a.comp -o a.spv " + flags);
        EXPECT_EQ(ran.status, 0) << flags;
        EXPECT_EQ(ran.err, "");
        return read("a.spv");
    }

    Ran replay(const std::string& recipe, const std::string& flags = "") const {
        write("r", recipe);
        return whittle("build a.comp -o new.spv --recipe r " + flags);
    }

    static std::string replaced(std::string text, const std::string& part, const std::string& other) {
        return text.replace(text.find(part), part.size(), other);
    }

    std::string text;
};

TEST_F(Recipes, MakeTheChoicesOfTheirFlags) {
    const std::string replayed = built("--recipe r");
    EXPECT_EQ(replayed, built("--tune-for literal --skip-pass inline_calls --force-pass unroll_loops"));
    EXPECT_NE(replayed, built(""));
    write("none", "whittle-recipe 1\nlevel O0");
    EXPECT_EQ(built("--recipe none"), built("-O0"));
}

TEST_F(Recipes, YieldToFlagsThatAreNotTheDefault) {
    EXPECT_EQ(built("-O0 --recipe r"), built("-O0"));
    const OptimizeOptions options =
        driver::with_recipe({.skip_passes = {"peephole"}, .tune_for = TuneFor::Amd},
                            {Level::Size, TuneFor::Nvidia, {"simplify"}});
    EXPECT_EQ(options.level, Level::Size);
    EXPECT_EQ(options.tune_for, TuneFor::Amd);
    EXPECT_EQ(options.skip_passes, (std::vector<std::string>{"peephole", "simplify"}));
}

TEST_F(Recipes, AreReadAsEditorsSaveThem) {
    const std::string expected = built("--recipe r");
    std::string windows = "\xEF\xBB\xBF\r\n";
    std::string returns;
    std::string wide = "\xFF\xFE";
    for (const char c : text) {
        windows += c == '\n' ? " \r\n" : std::string(1, c);
        returns += c == '\n' ? '\r' : c;
        wide += {c, '\0'};
    }
    for (const std::string& saved :
         {windows, returns, wide, replaced(text, "level O\n", "\tlevel\t O  # mine")}) {
        write("r", saved);
        EXPECT_EQ(built("--recipe r"), expected);
    }
}

TEST_F(Recipes, AreInTheDepfileAndAreNeverReplaced) {
    built("--recipe r -MF a.d");
    EXPECT_TRUE(contains(read("a.d"), "a.comp r"));
    EXPECT_TRUE(contains(whittle("build a.comp -M --recipe r").out, "a.comp r"));
    EXPECT_TRUE(contains(whittle("build a.comp --recipe r -o r").err, "would replace the recipe r"));
    EXPECT_EQ(read("r"), text);
}

TEST_F(Recipes, ThatAreWrongGiveThePlaceAndTheCause) {
    const std::pair<std::string, std::string> cases[] = {
        {"", "r:1:1: error: this is not a recipe"},
        {kShader, "r:5:1: error: this is not a recipe"},
        {"whittle-recipe one\n", "r:1:16: error: 'one' is not the number of a format"},
        {"whittle-recipe 2\nnew-key 1\n", "r:1:16: error: the recipe has format 2"},
        {replaced(text, "level O\n", ""), "r:7:1: error: the recipe ends here"},
        {replaced(text, "level O", "level  O3"), "r:8:8: error: 'O3' is not O0, O or Os"},
        {text + "level Os\n", "r:9:1: error: line 8 gives `level` already"},
        {text + "  unroll 4\n", "r:9:3: error: 'unroll' is not made-by"},
        {text + "skip-pass\n", "r:9:10: error: `skip-pass` takes the name of one pass"},
        {replaced(text, "literal", "intel"), "r:7:10: error: 'intel' is not any"},
        {replaced(text, "inline_calls", "outline"), "r:5:11: error: no pass is named 'outline'"},
        {replaced(text, "shader ", "shader 0x"), "r:4:8: error: '0x"},
    };
    for (const auto& [recipe, message] : cases) {
        const Ran ran = replay(recipe);
        EXPECT_EQ(ran.status, 1) << message;
        EXPECT_TRUE(contains(ran.err, message));
        EXPECT_FALSE(exists("new.spv"));
    }
    EXPECT_TRUE(contains(whittle("build a.comp --recipe missing").err, "missing: error: "));
    EXPECT_EQ(whittle("build a.comp --recipe -").status, 2);
}

TEST_F(Recipes, GoStaleOnlyWhenTheCodeChanges) {
    const Ran ran = replay(text, "-DLIMIT=101");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(
        contains(ran.err, "r:4:8: error: the recipe is stale, since a.comp now compiles to other code"));
    EXPECT_EQ(replay(replaced(text, "shader ", "# "), "-DLIMIT=101").status, 0);

    built("--recipe r -g");
    write("a.comp", "// A comment.\n" + replaced(replaced(kShader, "step_of", "next"), "step_of", "next"));
    write("r", text);
    built("--recipe r -g --strip");
}

TEST_F(Recipes, OfAnotherReleaseBreakNoBuild) {
    const std::string old = replaced(text, "made-by whittle ", "made-by whittle 0.0.1 and not ");
    const Ran ran = replay(old + "skip-pass retired\n", "-DLIMIT=101");
    EXPECT_EQ(ran.status, 0);
    EXPECT_TRUE(contains(ran.err, "r:4:8: warning: the recipe is stale"));
    EXPECT_TRUE(contains(ran.err, "r:9:11: warning: no pass is named 'retired'"));
    EXPECT_EQ(read("new.spv"),
              built("-DLIMIT=101 --tune-for literal --skip-pass inline_calls --force-pass unroll_loops"));
}

}  // namespace
}  // namespace whittle::tune
