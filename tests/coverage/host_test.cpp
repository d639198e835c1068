// <whittle/coverage.h>
#include <whittle/coverage.h>

#include "common/scratch.hpp"
#include "coverage/emulate.hpp"
#include "scene.hpp"
#include "spirv/coverage.hpp"

namespace whittle::testing {
namespace {

struct Planned {
    Planned(const spirv::Words& words, const whittle_coverage_pipeline& pipeline) {
        const whittle_coverage_plan* made = nullptr;
        status =
            whittle_coverage_plan_create(words.data(), words.size(), &pipeline, &made, reason, sizeof reason);
        plan.reset(made, whittle_coverage_plan_destroy);
    }
    spirv::Words words() const { return {plan->words, plan->words + plan->word_count}; }

    char reason[200]{};
    whittle_coverage_status status;
    std::shared_ptr<const whittle_coverage_plan> plan;
};

spirv::Words per_pixel() { return compile(fragment("void main() { o = vec4(COVERAGE); }")); }
spirv::Words per_sample(const std::string& modes = "") {
    return compile(fragment(modes + "void main() { o = vec4(COVERAGE + gl_SampleID); }"));
}

TEST(Host, GivesADrawForEachSampleThatTheMaskLeaves) {
    for (const spirv::Words& words : {per_sample(), coverage::emulate(spirv::Binary(per_sample()))}) {
        const Planned made(words, {4, 0b1101, 0, WHITTLE_COVERAGE_WRITES_DEPTH_STENCIL});
        ASSERT_EQ(made.status, WHITTLE_COVERAGE_OK) << made.reason;
        EXPECT_FALSE(spirv::mentions_coverage(spirv::Binary(made.words())));
        EXPECT_EQ(made.plan->restores_depth_stencil, 0U);
        ASSERT_EQ(made.plan->draw_count, 3U);
        const whittle_coverage_draw& second = made.plan->draws[1];
        EXPECT_EQ(std::tuple(second.sample, second.mask, second.x, second.y),
                  std::tuple(2U, 4U, 0.125F, 0.625F));
    }
}

TEST(Host, SplitsAPixelOnlyForAShadingRate) {
    const Planned whole(per_pixel(), {8, ~0U, 0.1F, 0});
    EXPECT_EQ(whole.plan->draw_count, 1U);
    // The rate is only a minimum, so with sample shading on a device could still split the pixel.
    EXPECT_EQ(whole.plan->min_sample_shading, 0);
    const Planned split(per_pixel(), {8, ~0U, 0.25F, 0});
    ASSERT_EQ(split.plan->draw_count, 2U);
    EXPECT_EQ(split.plan->draws[1].mask, 0xF0U);
    EXPECT_EQ(split.plan->min_sample_shading, 0);
    EXPECT_EQ(Planned(split.words(), {8, ~0U, 0, 0}).status, WHITTLE_COVERAGE_REFUSED);
    const Planned built(coverage::emulate(spirv::Binary(per_pixel())), {8, ~0U, 0.25F, 0});
    EXPECT_EQ(built.status, WHITTLE_COVERAGE_REFUSED);
    EXPECT_TRUE(contains(built.reason, "minSampleShading asks for more"));
}

TEST(Host, RefusesAPipelineThatItsDrawsWouldGetWrong) {
    const std::pair<std::uint32_t, const char*> cases[] = {
        {WHITTLE_COVERAGE_CUSTOM_LOCATIONS, "standard location"},
        {WHITTLE_COVERAGE_SHADING_RATE, "shading rate"},
        {WHITTLE_COVERAGE_READS_OTHER_SAMPLES, "other samples"}};
    for (const auto& [flag, cause] : cases) {
        const Planned made(per_sample(), {4, ~0U, 0, flag});
        EXPECT_EQ(made.status, WHITTLE_COVERAGE_REFUSED);
        EXPECT_TRUE(contains(made.reason, cause));
    }
    EXPECT_EQ(Planned(per_pixel(), {4, ~0U, 0, WHITTLE_COVERAGE_CUSTOM_LOCATIONS}).status,
              WHITTLE_COVERAGE_OK);
}

TEST(Host, RefusesAnEmulatedModuleThatHasLostAPart) {
    const spirv::Words emulated = coverage::emulate(spirv::Binary(per_sample()));
    const auto reason_without = [&](const auto& is_lost) {
        spirv::Words words(emulated.begin(), emulated.begin() + spirv::kHeaderWords);
        for (const spirv::Instruction inst : spirv::Binary(emulated)) {
            if (!is_lost(inst)) words.insert(words.end(), inst.words.begin(), inst.words.end());
        }
        return std::string(Planned(words, {4, ~0U, 0, 0}).reason);
    };
    EXPECT_TRUE(contains(reason_without(spirv::is_emulation_record), "lost the OpSourceExtension"));
    const auto names_mask = [](const spirv::Instruction& inst) {
        return inst.op == spirv::Op::Decorate && inst.words.back() == 4097;
    };
    EXPECT_TRUE(contains(reason_without(names_mask), "lost one of the specialization constants"));
}

TEST(Host, LeavesOtherShadersAlone) {
    const spirv::Words words = compile(fragment("void main() { o = vec4(gl_SampleID); }", false));
    const Planned made(words, {32, ~0U, 0.5F, WHITTLE_COVERAGE_EARLIER_STAGES_WRITE});
    EXPECT_EQ(made.words(), words);
    EXPECT_EQ(made.plan->draw_count, 1U);
    EXPECT_EQ(made.plan->min_sample_shading, 0.5F);
}

TEST(Host, SaysWhatAPipelineNeedsOrWhyItCannot) {
    const spirv::Words early = per_sample("layout(early_fragment_tests) in;");
    EXPECT_EQ(Planned(early, {4, ~0U, 0, WHITTLE_COVERAGE_TESTS_DEPTH_STENCIL}).plan->restores_depth_stencil,
              0U);
    EXPECT_EQ(Planned(early, {4, ~0U, 0, WHITTLE_COVERAGE_WRITES_DEPTH_STENCIL}).plan->restores_depth_stencil,
              1U);
    EXPECT_TRUE(contains(Planned(early, {4, ~0U, 0, WHITTLE_COVERAGE_COUNTS_SAMPLES}).reason, "a query"));
    EXPECT_TRUE(
        contains(Planned(early, {4, ~0U, 0, WHITTLE_COVERAGE_EARLIER_STAGES_WRITE}).reason, "earlier stage"));
    EXPECT_TRUE(contains(Planned(early, {32, ~0U, 0, 0}).reason, "standard positions"));
    for (const whittle_coverage_pipeline& wrong :
         {whittle_coverage_pipeline{3, 1, 0, 0}, {4, 1, 2, 0}, {4, 1, 0, 128}}) {
        const Planned made(early, wrong);
        EXPECT_EQ(made.status, WHITTLE_COVERAGE_INVALID);
        EXPECT_EQ(made.plan, nullptr);
    }
}

TEST(Host, SurvivesDamagedModules) {
    const spirv::Words words =
        compile(fragment("layout(location = 2) sample in mat2 turn;"
                         "void main() { o = vec4(turn * gl_FragCoord.xy, 0, 0); note(uvec4(COVERAGE)); }"));
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 5000; ++round) {
        spirv::Words damaged = words;
        std::uint32_t& word = damaged[random() % damaged.size()];
        word = round % 2 == 0 ? static_cast<std::uint32_t>(random() % 80) : word ^ 1U << random() % 32;
        const Planned made(damaged, {4, ~0U, 0, 0});
        ASSERT_EQ(made.plan != nullptr, made.status == WHITTLE_COVERAGE_OK);
        refused += made.plan == nullptr ? 1 : 0;
    }
    EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace whittle::testing
