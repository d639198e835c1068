// whittle cost, as a user runs it.
#include "check/shaders.hpp"
#include "cli/program.hpp"

namespace whittle::testing {
namespace {

class CostCommand : public Program {
protected:
    CostCommand() {
        write("cheap.comp", check::source(check::kWords, "dst[i] = src[i] >> 1;"));  // 10
        write("dear.comp", check::source(check::kWords, "dst[i] = src[i] / 2u;"));   // 17
    }
};

TEST_F(CostCommand, PrintsTotalsAndLines) {
    EXPECT_TRUE(contains(succeeds("cost cheap.comp --json"), "\"total\": 10.0"));
    const std::string text = succeeds("cost dear.comp --against cheap.comp");
    EXPECT_TRUE(contains(text, "A costs 1.70 times as much as B"));
    EXPECT_TRUE(contains(text, "dear.comp:9: void main()"));
    succeeds("build dear.comp -g -o dear.spv");
    EXPECT_TRUE(contains(succeeds("cost dear.spv"), "10 100%  dear.comp:9: void main()"));
}

TEST_F(CostCommand, CountsTheBuild) {
    EXPECT_TRUE(
        contains(succeeds("cost dear.comp -O --tune-for literal"), "10 100%  dear.comp:9: void main()"));
    EXPECT_TRUE(contains(succeeds("cost dear.comp -O --skip-pass apply_algebra_rules --skip-pass "
                                  "apply_range_rules --skip-pass apply_machine_rules --json"),
                         "\"total\": 17.0"));
    exits(2, "cost dear.comp --tune-for literal", "need -O");
    exits(2, "cost dear.comp -O --against cheap.comp", "-O counts one shader");
}

TEST_F(CostCommand, GivesNoAdviceOnWorkThatTheBuildRemoves) {
    write("dead.comp", check::source(check::kWords, "uint unused = src[i >> 2]; dst[i] = src[i] + i;"));
    write("live.comp", check::source(check::kWords, "dst[i] = src[i >> 2] + i;"));
    EXPECT_FALSE(contains(succeeds("cost dead.comp --json"), "own_a_block"));
    EXPECT_TRUE(contains(succeeds("cost live.comp --json"), "own_a_block"));
}

TEST_F(CostCommand, ABaselineFailsWhatGotDearer) {
    exits(1, "cost cheap.comp --baseline cost.json", "cost.json");
    succeeds("cost cheap.comp --baseline cost.json --update-baseline");
    EXPECT_EQ(read("cost.json"), succeeds("cost cheap.comp --baseline cost.json --json"));
    const Ran ran = whittle("cost dear.comp --baseline cost.json");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "the total was 10 and is 17; divisions 0 -> 1"));
    succeeds("cost dear.comp --baseline cost.json --slack 71");
}

TEST_F(CostCommand, ReadsABaselineOfVersion1) {
    write("cost.json",
          "\xEF\xBB\xBF{\"version\": 1, \"total\": 12, \"per_invocation\": {\"divisions\": 0}}\r\n");
    succeeds("cost cheap.comp --baseline cost.json");
    EXPECT_EQ(whittle("cost dear.comp --baseline cost.json").status, 1);
}

TEST_F(CostCommand, RefusesWhatIsWrong) {
    for (const std::string& text :
         {std::string("{"), std::string("[]"), std::string(R"({"version": 1, "total": "9"})"),
          std::string(R"({"version": 2, "total": 9, "per_invocation": {}})"), std::string(100000, '[')}) {
        write("cost.json", text);
        exits(1, "cost cheap.comp --baseline cost.json", "cost.json: error");
    }
    exits(2, "cost cheap.comp --html cheap.comp", "would replace");
    exits(2, "cost cheap.comp --update-baseline", "--baseline");
    write("endless.comp", check::source(check::kWords, "while (i < 2048u) if (i == 0u) dst[i]++;"));
    exits(3, "cost endless.comp", "step limit");
}

TEST_F(CostCommand, CountsAScript) {
    write("loop.comp", check::source(check::kWords, "for (uint k = 0u; k < src[0]; k++) dst[i] = k;"));
    write("a.amber", R"(#!amber
        SHADER compute work GLSL FILE cheap.comp
        BUFFER from DATA_TYPE uint32 SIZE 64 FILL 100
        BUFFER to DATA_TYPE uint32 SIZE 64 FILL 0
        PIPELINE compute line
        ATTACH work
        BIND BUFFER from AS storage DESCRIPTOR_SET 0 BINDING 0
        BIND BUFFER to AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN line 1 1 1
    )");
    // 101 loads, comparisons and branches; 100 stores and increments; `i`.
    EXPECT_TRUE(contains(succeeds("cost loop.comp --script a.amber --json"), "\"total\": 1107.0"));
    for (const std::string option : {"--runs 3", "--seed 1"})
        exits(2, "cost loop.comp --script a.amber " + option, "cannot go with --script");
}

}  // namespace
}  // namespace whittle::testing
