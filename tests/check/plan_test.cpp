// The parts of a check that need no device.
#include "check/check.hpp"
#include "check/inputs.hpp"
#include "check/values.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

#include <cmath>

namespace whittle::check {
namespace {

Plan plan_of(const Shader& a) { return make_plan(a, a, {}); }

TEST(Options, ReadWordsAndGroups) {
    const GivenWords given = parse_given_words("1.2=300, -1,0xFF,1.5,4294967295").value_or(GivenWords{});
    EXPECT_EQ(given.slot, (Slot{1, 2}));
    EXPECT_EQ(given.words, (std::vector<std::uint32_t>{300, 0xFFFFFFFF, 255, 0x3FC00000, 0xFFFFFFFF}));
    for (const char* wrong :
         {"", "2", "2=", "=1", "2=1,", "2=x", "1.2.3=1", "2=4294967296", "2=0x", "2=1=1"}) {
        EXPECT_FALSE(parse_given_words(wrong)) << wrong;
    }
    EXPECT_EQ(parse_groups("4,2"), (Extent{4, 2, 1}));
    for (const char* wrong : {"", "0", "1,2,3,4", "-1", "2x2"}) EXPECT_FALSE(parse_groups(wrong)) << wrong;
}

TEST(Values, ConvertHalfFloats) {
    EXPECT_EQ(float_value(0x3C00, 2), 1);
    EXPECT_EQ(float_value(0x7BFF, 2), 65504);
    EXPECT_EQ(float_value(0x8001, 2), -0x1p-24);
    EXPECT_TRUE(std::isnan(float_value(0x7E00, 2)));
    EXPECT_EQ(float_bits(-2.5, 2), 0xC100U);
}

TEST(Plan, NamesEachByteOfABlock) {
    // By std430: m is at 16 with rows 8 apart, items at 48 with a stride of 32, and colour at 16 in each.
    const Plan plan = plan_of(shader(R"(
        struct Item { int id; vec3 colour; };
        layout(binding = 0, row_major) buffer B { uint count; uvec3 unused[1]; } a;
        layout(binding = 1, row_major) buffer C { vec4 first; mat2x3 m; Item items[]; } b;)",
                                     "b.first.x = 1;"));
    const auto at = [&](std::uint32_t offset) {
        return describe_place(plan, 1, plan.contents[1].begin + offset);
    };
    EXPECT_EQ(at(13), "first.w");
    EXPECT_EQ(at(16 + 2 * 8 + 4), "m[1][2]");
    EXPECT_EQ(at(48 + 3 * 32 + 16 + 4), "items[3].colour.y");
    EXPECT_EQ(at(48 + 8), "padding");
    EXPECT_EQ(at(65536 * 4), "guard");
    EXPECT_EQ(describe_place(plan, 0, 0), "guard");
}

TEST(Traits, FindWhatLoopsDependOn) {
    const Traits traits = find_traits(shader(kWords + std::string(R"(
        layout(push_constant) uniform P { uint bound, step, factor, through_call, to_break; };
        uint sum(uint n) { uint s = 0; for (uint k = 0; k < n; k++) s += src[k]; return s; })"),
                                             R"(
        for (uint k = 0; k < bound; k += step) dst[i] += factor * sum(through_call);
        uint n = 0;
        while (true) { if (n++ == to_break) break; })")
                                          .words);
    const Slot push{kPushConstants, 0};
    EXPECT_EQ(traits.loop_role(push, 0), LoopRole::Bound);
    EXPECT_EQ(traits.loop_role(push, 1), LoopRole::Step);
    EXPECT_EQ(traits.loop_role(push, 2), LoopRole::None);
    EXPECT_EQ(traits.loop_role(push, 3), LoopRole::Bound);
    EXPECT_EQ(traits.loop_role(push, 4), LoopRole::Bound);
    EXPECT_EQ(traits.loop_role({0, 0}, 0), LoopRole::None);
}

TEST(Traits, FloatsAreExactOnlyWhereVulkanAllowsOneResult) {
    const std::string floats = "layout(binding = 0) buffer F { float f[]; };";
    const auto exact = [&](const std::string& mode, const std::string& body) {
        return find_traits(shader(mode + floats, body).words).exact_floats;
    };
    EXPECT_TRUE(exact(kPreserve, "precise float x = f[i] * f[i] + 1; f[i] = x;"));
    EXPECT_FALSE(exact("", "precise float x = f[i] * f[i] + 1; f[i] = x;"));
    EXPECT_FALSE(exact(kPreserve, "f[i] = f[i] * f[i] + 1;"));
    EXPECT_FALSE(exact(kPreserve, "precise float x = sin(f[i]); f[i] = x;"));
    EXPECT_FALSE(exact(kPreserve, "precise float x = 1 / f[i]; f[i] = x;"));
}

TEST(Inputs, DependOnTheSeedAndTheRunAlone) {
    const Plan plan = plan_of(shader(kWords, "dst[i] = src[i];"));
    EXPECT_TRUE(make_inputs(plan, 1, 2).resources == make_inputs(plan, 1, 2).resources);
    EXPECT_FALSE(make_inputs(plan, 1, 2).resources == make_inputs(plan, 2, 2).resources);
    EXPECT_FALSE(make_inputs(plan, 1, 0).resources == make_inputs(plan, 1, 56).resources);
}

TEST(Compare, AppliesTheToleranceToFloatsOnly) {
    const Plan plan = plan_of(shader("layout(binding = 0) buffer B { float f; uint u; };", "u = 1;"));
    const auto holding = [&](double f, std::uint32_t u) {
        std::vector<Bytes> bytes = {Bytes(plan.layout.resources[0].size)};
        store_bits(bytes[0], plan.contents[0].scalars[0], float_bits(f, 4));
        store_bits(bytes[0], plan.contents[0].scalars[1], u);
        return bytes;
    };
    const auto same = [&](double a, double b, double tolerance) {
        return !compare(plan, holding(7, 0), holding(a, 0), holding(b, 0), tolerance).first;
    };
    EXPECT_TRUE(same(1000, 1000.05, 1e-4));
    EXPECT_FALSE(same(1000, 1000.2, 1e-4));
    EXPECT_FALSE(same(1e-9, 2e-9, 1e-4));
    EXPECT_FALSE(same(1, NAN, 1e-4));
    EXPECT_FALSE(same(1, INFINITY, 1e-4));
    EXPECT_TRUE(same(0.0, -0.0, 1e-4));
    EXPECT_FALSE(same(0.0, -0.0, 0));
    EXPECT_TRUE(same(NAN, -NAN, 0));
    EXPECT_FALSE(same(NAN, 1, 0));
    EXPECT_TRUE(compare(plan, holding(0, 0), holding(0, 1000000), holding(0, 1000001), 0.5).first);
}

/// Writes another value on every run.
class RacyBackend : public Backend {
    void prepare(const Layout& layout) override { offset_ = layout.resources[1].offset; }
    Kernel load(const Program&) override { return 0; }
    std::vector<Bytes> run(Kernel, const Data& data) override {
        std::vector<Bytes> result = data.resources;
        result[1][offset_] = ++count_;
        return result;
    }
    std::uint32_t offset_ = 0;
    std::uint8_t count_ = 0;
};

TEST(Check, HasNoVerdictOnAShaderThatDisagreesWithItself) {
    RacyBackend backend;
    const Shader racy = shader(kWords, "dst[0] = i;");
    const Report report = check(racy, racy, backend, {});
    EXPECT_EQ(report.verdict, Verdict::None);
    EXPECT_TRUE(testing::contains(report.reason, "race"));
}

}  // namespace
}  // namespace whittle::check
