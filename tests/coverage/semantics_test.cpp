// What the specification says of the built-in's value, on the executor. Coverage comes from edge functions.
#include "scene.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <map>

namespace whittle::testing {
namespace {

using Masks = std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>;  // by triangle and pixel

/// From Vulkan's table of standard sample locations: x and y in sixteenths, a hexadecimal digit each.
const std::map<unsigned, std::string> kLocations{{1, "88"},
                                                 {2, "cc44"},
                                                 {4, "62e62aae"},
                                                 {8, "957bd9533d17bff1"},
                                                 {16, "99755ac736addbb36e81422c08f4ef10"}};

bool is_inside(const Triangle& triangle, long x, long y) {
    int sides = 0;
    for (std::size_t i = 0; i < 3; ++i) {
        const auto [ax, ay] = triangle.corners[i];
        const auto [bx, by] = triangle.corners[(i + 1) % 3];
        // A sample on an edge counts as a little to the right, and less than that below.
        const long long side =
            (bx - ax) * (((y - ay) * 1LL << 32) + 1) - (by - ay) * (((x - ax) * 1LL << 32) + 65536);
        sides += side > 0 ? 1 : -1;
    }
    return sides == 3 || sides == -3;
}

Masks covered(const Scene& scene, std::uint32_t sample_mask = ~0U, bool after_depth_test = false) {
    Masks masks;
    for (std::uint32_t i = 0; i < kSide * kSide * scene.samples; ++i) {
        const std::uint32_t pixel = i / scene.samples;
        const std::uint32_t sample = i % scene.samples;
        const long place =
            std::stol(kLocations.at(scene.samples).substr(std::size_t{2} * sample, 2), nullptr, 16);
        float nearest = 1;
        for (std::uint32_t k = 0; k < scene.triangles.size() && (sample_mask >> sample & 1) != 0; ++k) {
            const Triangle& triangle = scene.triangles[k];
            if (!is_inside(triangle, 256L * (pixel % kSide) + place / 16 * 16,
                           256L * (pixel / kSide) + place % 16 * 16))
                continue;
            if (!after_depth_test || triangle.depth <= nearest) masks[{k, pixel}] |= 1U << sample;
            nearest = std::min(nearest, triangle.depth);
        }
    }
    return masks;
}

/// Notes the triangle, the pixel and both masks of each invocation.
std::string noting(const std::string& declarations, const std::string& color = "0") {
    return fragment(declarations + "layout(location = 1) flat in uint triangle;\nvoid main() { o = vec4(" +
                    color + "); note(uvec4(triangle, PIXEL, COVERAGE, gl_SampleMaskIn[0])); }");
}

Scene scene_of(unsigned seed, unsigned samples, const std::string& shader, const std::string& state = "") {
    std::mt19937 random(seed);
    return {random_triangles(random, 5), samples, shader, state};
}

struct Seen {
    Masks coverage;
    Masks united;      ///< of the SampleMasks
    int most_own = 0;  ///< bits in one SampleMask
};

Seen observe(const Scene& scene) {
    Seen seen;
    for (const auto& [triangle, pixel, coverage, mask] : draw(scene).notes) {
        const std::pair fragment(triangle, pixel);
        EXPECT_EQ(seen.coverage.emplace(fragment, coverage).first->second, coverage)
            << "invocations disagree";
        EXPECT_EQ(seen.united[fragment] & mask, 0U) << "a sample has two invocations";
        seen.united[fragment] |= mask;
        seen.most_own = std::max(seen.most_own, std::popcount(mask));
    }
    return seen;
}

TEST(Specification, PerPixelBothMasksHoldTheSamplesOfTheFragment) {
    const Scene scene = scene_of(1, 8, noting(""));
    const Seen seen = observe(scene);
    EXPECT_EQ(seen.united, covered(scene));
    EXPECT_EQ(seen.coverage, covered(scene));
    EXPECT_EQ(seen.most_own, 8);
}

TEST(Specification, PerSampleSampleMaskHasOneBitAndTheCoverageMaskAll) {
    for (const std::string& shader :
         {noting("", "gl_SampleID"), noting("", "gl_SamplePosition.x"),
          noting("layout(location = 0) sample in vec2 place;", "place.x"),
          noting("layout(location = 0) sample in vec2 place; void unused() { o.xy = place; }")}) {
        const Scene scene = scene_of(2, 16, shader);
        const Seen seen = observe(scene);
        EXPECT_EQ(seen.most_own, 1) << shader;
        EXPECT_EQ(seen.coverage, covered(scene)) << shader;
    }
}

TEST(Specification, AShadingRateGivesSubsetsAndNeedsNoSampleId) {
    const Scene scene = scene_of(3, 8, noting(""), "MIN_SAMPLE_SHADING 0.5\n");
    const Seen seen = observe(scene);
    EXPECT_EQ(seen.most_own, 2);
    EXPECT_EQ(seen.coverage, covered(scene));
}

TEST(Specification, SampleMaskIsTheCoverageMaskAndTheBitOfSampleId) {
    const Drawn drawn = draw(scene_of(
        4, 4,
        fragment("void main() { o = vec4(0); note(uvec4(COVERAGE, gl_SampleID, gl_SampleMaskIn[0], 0)); }")));
    ASSERT_GT(drawn.notes.size(), 50U);
    for (const auto& [coverage, id, mask, unused] : drawn.notes) ASSERT_EQ(coverage & 1U << id, mask);
}

TEST(Specification, WithPostDepthCoverageItHoldsTheResultsOfEarlyTests) {
    const Scene scene = scene_of(5, 4, noting("layout(post_depth_coverage) in;", "gl_SampleID"), kDepthTest);
    ASSERT_NE(covered(scene, ~0U, true), covered(scene));
    EXPECT_EQ(observe(scene).coverage, covered(scene, ~0U, true));
}

TEST(Semantics, PostDepthCoverageFollowsTheStencilTestToo) {
    // Only the first triangle to reach a sample passes, as if they lay one behind the other.
    Scene scene =
        scene_of(6, 8, noting("layout(post_depth_coverage) in;", "gl_SampleID"),
                 "STENCIL front_and_back\nTEST on\nCOMPARE_OP equal\nPASS_OP increment_and_clamp\nEND\n");
    for (std::size_t i = 0; i < scene.triangles.size(); ++i)
        scene.triangles[i].depth = static_cast<float>(i) / 8;
    ASSERT_NE(covered(scene, ~0U, true), covered(scene));
    EXPECT_EQ(observe(scene).coverage, covered(scene, ~0U, true));
}

TEST(Semantics, AHelperHasTheCoverageOfItsOwnPixel) {
    // The derivative across a quad shows the mask of the other pixel in the row.
    Scene scene = scene_of(7, 4, fragment(R"(void main() {
        float step = dFdxFine(float(COVERAGE));
        o = vec4(gl_SampleID);
        note(uvec4(PIXEL ^ 1, COVERAGE + (PIXEL % 2 == 0 ? step : -step), gl_SampleID, 0)); })"));
    scene.triangles = {{{{{100, 90}, {1900, 700}, {500, 2000}}}}};
    Masks expected = covered(scene);
    int helpers = 0;
    for (const auto& [pixel, coverage, sample, unused] : draw(scene).notes) {
        const std::pair key(0U, pixel);
        EXPECT_EQ(coverage, expected[key]);
        helpers += (coverage >> sample & 1) == 0 ? 1 : 0;
    }
    EXPECT_GT(helpers, 4);
}

TEST(Properties, HoldOverRandomTrianglesSampleCountsAndRates) {
    const char* const tests[] = {"", "layout(early_fragment_tests) in;", "layout(post_depth_coverage) in;"};
    const char* const rates[] = {"0", "0.1", "0.25", "0.5", "0.6", "1"};
    std::mt19937 random(8);
    for (unsigned round = 0; round < 90; ++round) {
        SCOPED_TRACE(round);
        const std::uint32_t sample_mask = round % 4 == 0 ? static_cast<std::uint32_t>(random()) : ~0U;
        const Scene scene = scene_of(100 + round, 1U << round % 5,
                                     noting(tests[round % 3], random() % 4 == 0 ? "gl_SampleID" : "0"),
                                     kDepthTest + ("SAMPLE_MASK " + std::to_string(sample_mask)) +
                                         "\nMIN_SAMPLE_SHADING " + rates[round / 15] + '\n');
        const Seen seen = observe(scene);
        Masks all = covered(scene, sample_mask);
        const Masks passed = covered(scene, sample_mask, true);
        if (round % 3 != 1) {
            EXPECT_EQ(seen.coverage, round % 3 == 0 ? all : passed);
            EXPECT_EQ(seen.united, seen.coverage);
            continue;
        }
        // Early tests drop invocations, and leave the mask of the others alone.
        ASSERT_EQ(seen.coverage.size(), passed.size());
        for (const auto& [fragment, mask] : passed) {
            EXPECT_EQ(seen.coverage.at(fragment), all[fragment]);
            EXPECT_EQ(seen.united.at(fragment) & (mask | ~all[fragment]), mask);
        }
    }
}

}  // namespace
}  // namespace whittle::testing
