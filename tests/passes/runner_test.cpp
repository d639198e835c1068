#include "common/scratch.hpp"
#include "passes/modules.hpp"
#include "passes/rules/rule.hpp"
#include "spirv/text.hpp"

#include <set>

namespace whittle::passes {
namespace {

using testing::compile;
using testing::contains;
using testing::count_of;

const char* const kSource = R"(
uint twice(uint x) { return x + x; }
void main() {
    uint sum = 0u;
    for (int k = 0; k < 4; k++) sum += twice(src[ID + k]);
    if (sum > 7u) sum = sum % 16u;
    dst[ID] = sum;
})";

const OptimizeOptions kLiteral{.tune_for = TuneFor::Literal};

/// For find_culprit: "wrong" is to have, or to lack, an instruction.
auto has(const char* op, bool wanted = true) {
    return [=](spirv::WordSpan words) { return (count_of(spirv::disassemble(words), op) != 0) == wanted; };
}

TEST(Passes, HaveTheirOwnNames) {
    std::set<std::string_view> names;
    for (const PassInfo& pass : list_passes()) EXPECT_TRUE(names.insert(pass.name).second) << pass.name;
    EXPECT_EQ(find_pass("make_selects"), Pass::make_selects);
}

TEST(Passes, AnUnknownNameFailsAtEveryLevel) {
    for (const Level level : {Level::None, Level::Speed}) {
        const OptimizeResult result =
            whittle::optimize(compile(kSource), {.level = level, .skip_passes = {"unroll"}});
        ASSERT_EQ(result.outcome, Outcome::Failed);
        EXPECT_TRUE(contains(result.diagnostics.at(0).message, "no pass is named 'unroll'"));
    }
}

TEST(Passes, WatchingChangesNoOutputAndCountsOnlyChanges) {
    const spirv::Words words = compile(kSource);
    Watch watch{.measures = true, .verifies = true};
    watch.prints_after.set();
    Trace trace;
    EXPECT_EQ(optimize(words, kLiteral, watch, trace).words, whittle::optimize(words, kLiteral).words);
    const auto row = [&](Pass pass) { return trace.tally.passes[number(pass)]; };
    EXPECT_EQ(row(Pass::unroll_loops).changes, 1U);
    EXPECT_GT(row(Pass::unroll_loops).runs, 1U);
    EXPECT_GT(row(Pass::share_terms).runs, 0U);
    EXPECT_EQ(row(Pass::share_terms).changes, 0U);
    EXPECT_EQ(count_of(trace.printed, " unroll_loops"), 1U);
    EXPECT_EQ(count_of(trace.printed, " share_terms"), 0U);
}

TEST(Culprit, IsThePassThatFirstMadeItSo) {
    for (const Level level : {Level::Speed, Level::Size}) {
        const auto culprit = find_culprit(compile(kSource), {.level = level}, has("OpFunctionCall", false));
        ASSERT_TRUE(culprit);
        EXPECT_EQ(culprit->pass, "inline_calls");
        EXPECT_EQ(culprit->rule, "");
        EXPECT_TRUE(culprit->is_avoidable);
    }
    EXPECT_EQ(find_culprit(compile(kSource), kLiteral, has("OpLoopMerge", false)).value().pass,
              "unroll_loops");
    EXPECT_EQ(find_culprit(compile(kSource), {.hoist = true}, has("OpSelect ")).value().pass, "make_selects");
}

TEST(Culprit, NamesARule) {
    const Culprit culprit = find_culprit(compile(kSource), {}, has("OpUMod", false)).value();
    EXPECT_EQ(culprit.pass, "apply_algebra_rules");
    EXPECT_TRUE(culprit.rule.starts_with("(UMod ")) << culprit.rule;
}

TEST(Culprit, NamesThePeepholeAndThePassThatItRanWithin) {
    const spirv::Words words = compile(
        "void main() { uvec4 v = uvec4(src[0], src[1], src[2], ID); dst[ID] = v.wzyx.yx.x; dst[0] = (v.zw + "
        "ID).x; }");
    const Culprit culprit = find_culprit(words, kLiteral, has("OpVectorShuffle", false)).value();
    EXPECT_EQ(culprit.pass, "peephole");
    EXPECT_NE(culprit.within, "");
}

TEST(Culprit, IsNoPassIfTheInputIsSoAndNoneIfTheOutputIsNot) {
    EXPECT_EQ(find_culprit(compile(kSource), {}, has("OpStore")).value().pass, "");
    EXPECT_FALSE(find_culprit(compile(kSource), {}, has("OpAtomicIAdd")));
}

TEST(Faults, OfATrustedInputAreOurs) {
    spirv::Words words = compile(kSource);
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        if (inst.op == spirv::Op::UMod) words[inst.offset + 3] = words[3];  // the first id out of bounds
    }
    for (const bool trusts_input : {false, true}) {
        Trace trace;
        const OptimizeResult result = optimize(words, {}, {.trusts_input = trusts_input}, trace);
        ASSERT_EQ(result.outcome, Outcome::Failed);
        EXPECT_EQ(result.diagnostics.at(0).message.starts_with("internal error"), trusts_input);
    }
}

}  // namespace
}  // namespace whittle::passes
