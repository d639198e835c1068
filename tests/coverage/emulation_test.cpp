// Emulated shaders against native ones on the executor, and against plain ones on a device.
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "scene.hpp"

#include <algorithm>

namespace whittle::testing {
namespace {

constexpr const char* kPlace = "layout(location = 0) in vec2 place;\n";
constexpr const char* kSamplePlace = "layout(location = 0) sample in vec2 place;\n";

std::string main_of(const std::string& body) { return "void main() { " + body + " }"; }

bool has_any(const Drawn& drawn) {
    return std::ranges::any_of(drawn.samples, [](const auto& sample) { return sample[0] != 0; });
}

TEST(Emulation, GivesTheBytesOfTheExtension) {
    const std::string mask = "o = vec4(COVERAGE, gl_SampleMaskIn[0], gl_SampleID, 0.5);";
    const std::string noted = "note(uvec4(PIXEL, COVERAGE, gl_SampleMaskIn[0], 0));";
    const std::string shaders[] = {
        main_of("o = vec4(COVERAGE, 0, 0, 0.5);"),
        kPlace + main_of("o = vec4(COVERAGE + 0.5 * gl_SampleMaskIn[0], place, 0.5);" + noted),
        main_of(mask),
        main_of("o = vec4(COVERAGE, gl_SamplePosition + 2 * gl_FragCoord.xy + ivec2(gl_FragCoord), 0.5);"),
        kSamplePlace +
            main_of(
                "o = vec4(COVERAGE, dFdx(place.x * place.y) + dFdy(COVERAGE), place[COVERAGE & 1], 0.5);"),
        "layout(location = 2) centroid in mat2 turn; layout(location = 1) flat in uint triangle;" +
            main_of("o = vec4(turn * vec2(COVERAGE, triangle), turn[gl_SampleID & 1].y, 0.5);"),
        kSamplePlace + main_of("o = vec4(interpolateAtCentroid(place) + interpolateAtSample(place, 0) + "
                               "interpolateAtOffset(place, vec2(0.25)), COVERAGE, 0.5);"),
        main_of(mask + "if ((COVERAGE + gl_SampleID) % 3 == 2) discard;"),
        main_of(mask + "if (gl_SampleID == 1) demote; o.z = dFdx(float(helperInvocationEXT()));" + noted),
        main_of(mask + "o.z = dFdy(float(gl_HelperInvocation));"),
        main_of(mask + "gl_SampleMask[0] = COVERAGE >> 1 | 1;"),
        main_of(mask + "gl_FragDepth = float((COVERAGE + gl_SampleID) % 7) / 8;" + noted),
        "layout(early_fragment_tests) in;" + main_of(mask + "if (COVERAGE % 3 == 2) discard;"),
        "layout(post_depth_coverage) in;" + main_of(mask + noted),
        "layout(post_depth_coverage) in;" + main_of("o = vec4(COVERAGE, gl_SampleMaskIn[0], 0, 0.5);"),
    };
    const char* const stencil =
        "STENCIL front_and_back\nTEST on\nCOMPARE_OP equal\nCOMPARE_MASK 1\n"
        "PASS_OP invert\nFAIL_OP increment_and_wrap\nEND\n";
    const std::string states[] = {"", "MIN_SAMPLE_SHADING 0.5\nSAMPLE_MASK 0xFDF3\n", kDepthTest,
                                  kDepthTest + std::string("MIN_SAMPLE_SHADING 0.25\n"), stencil};
    std::mt19937 random(1);
    unsigned round = 0;
    for (const std::string& shader : shaders) {
        for (const std::string& state : states) {
            const Scene scene{random_triangles(random, 6), 1U << (round + round / 5) % 5, fragment(shader),
                              state + kBlend, 2};
            SCOPED_TRACE(::testing::Message() << shader << '\n' << state << scene.samples);
            const Drawn native = draw(scene);
            const Drawn emulated =
                draw(scene, ++round % 2 == 0 ? Mode::Emulated : Mode::EmulatedAndOptimized);
            EXPECT_TRUE(has_any(native));
            EXPECT_TRUE(native.samples == emulated.samples);
            EXPECT_TRUE(native.notes == emulated.notes);
        }
    }
}

void expect_the_same(const Scene& scene) {
    const Drawn native = draw(scene);
    EXPECT_TRUE(has_any(native));
    for (const Mode mode : {Mode::Emulated, Mode::EmulatedAndOptimized})
        EXPECT_TRUE(draw(scene, mode).samples == native.samples)
            << scene.shader << scene.state << scene.samples;
}

TEST(Emulation, ACentroidIsAtACoveredSampleAtAPartialRate) {
    std::mt19937 random(4);
    for (const std::string& shader :
         {"layout(location = 0) centroid in vec2 place;" + main_of("o = vec4(place.x, place, COVERAGE);"),
          "layout(location = 2) centroid in mat2 turn;" +
              main_of("o = vec4(turn * vec2(1, 2), turn[1].y, COVERAGE);"),
          kPlace + main_of("o = vec4(interpolateAtCentroid(place), place.x, COVERAGE);")}) {
        for (const unsigned samples : {4U, 16U})
            expect_the_same(
                {random_triangles(random, 6), samples, fragment(shader), "MIN_SAMPLE_SHADING 0.5\n"});
    }
}

TEST(Emulation, APathThatWritesNoMaskSparesTheOtherSamples) {
    std::mt19937 random(5);
    expect_the_same(
        {random_triangles(random, 6), 4,
         fragment(
             main_of("o = vec4(COVERAGE, gl_SampleID, 0, 0.5); if (COVERAGE == 3) gl_SampleMask[0] = 1;")),
         kBlend});
}

TEST(Emulation, FollowsFragCoordThroughCopiesAndCalls) {
    std::mt19937 random(6);
    expect_the_same(
        {random_triangles(random, 6), 4,
         fragment(
             "vec4 kept; float y_of(vec4 p) { return p.y; }" +
             main_of("vec4 f = gl_FragCoord; kept = f; o = vec4(f.x, y_of(kept), COVERAGE, gl_SampleID);"))});
}

TEST(Emulation, RefusesWithTheReason) {
    const std::pair<std::string, const char*> cases[] = {
        {main_of("o = vec4(gl_FragCoord.z, COVERAGE, gl_SampleID, 0);"), "FragCoord's z and w"},
        {main_of("o = gl_FragCoord * COVERAGE * gl_SampleID;"), "FragCoord's z and w"},
        {main_of("o = vec4(gl_FragCoord[COVERAGE & 3], gl_SampleID, 0, 0);"), "FragCoord's z and w"},
        {main_of("o = vec4(gl_FragCoord.xw, COVERAGE, gl_SampleID);"), "FragCoord's z and w"},
        {main_of("vec4 f = gl_FragCoord; o = vec4(f.z, COVERAGE, gl_SampleID, 0);"), "there or in a copy"},
        {"vec4 kept; float depth() { return kept.z; } float w_of(vec4 p) { return depth(); }" +
             main_of("kept = gl_FragCoord; o = vec4(w_of(vec4(0)), COVERAGE, gl_SampleID, 0);"),
         "there or in a copy"},
        {"float w_of(vec4 p) { return p.w; }" +
             main_of("o = vec4(w_of(gl_FragCoord), COVERAGE, gl_SampleID, 0);"),
         "there or in a copy"},
        {"void get(inout vec4 p) { p = gl_FragCoord; }" +
             main_of("vec4 f = gl_FragCoord; get(f); get(o); o.x += COVERAGE + gl_SampleID;"),
         "OpStore takes the whole vector"},
        {"#extension GL_AMD_shader_ballot : require\n" +
             main_of("o = vec4(writeInvocationAMD(COVERAGE, gl_SampleID, 5));"),
         "SPV_AMD_shader_ballot would see another set"},
        {main_of("o = vec4(gl_PointCoord, COVERAGE, gl_SampleID);"), "cannot give PointCoord"},
        {"#extension GL_ARB_fragment_shader_interlock : require\n" +
             main_of("beginInvocationInterlockARB(); count.x += COVERAGE + gl_SampleID; "
                     "endInvocationInterlockARB();"),
         "PixelInterlockOrderedEXT orders the triangles"},
        {"#extension GL_ARB_shader_group_vote : require\n" +
             main_of("o = vec4(anyInvocationARB(COVERAGE > gl_SampleID));"),
         "OpSubgroupAnyKHR would see another set"},
        {"#extension GL_EXT_shader_explicit_arithmetic_types : require\nlayout(location = 0) sample in "
         "f16vec2 place;" +
             main_of("o = vec4(place, COVERAGE, 0);"),
         "only 32-bit inputs"},
        {"layout(early_fragment_tests) in;" + main_of("o = vec4(0); count.x = COVERAGE + gl_SampleID;"),
         "whether its sample passed the early tests"},
    };
    for (const auto& [shader, reason] : cases) {
        try {
            draw({whole_view(), 4, fragment(shader), kDepthTest}, Mode::Emulated);
            ADD_FAILURE() << shader;
        } catch (const Unsupported& refusal) {
            EXPECT_TRUE(contains(refusal.what(), reason));
        }
    }
}

class EmulationOnDevice : public OnDevice {
protected:
    /// The sample counts that the device has.
    static std::vector<unsigned> counts() {
        static const std::vector<unsigned> all = [] {
            std::vector<unsigned> found;
            for (unsigned samples = 1; samples <= 16; samples *= 2) {
                try {
                    draw({whole_view(), samples, fragment(main_of("o = vec4(1);"), false), kDepthTest},
                         Mode::Native, &device());
                    found.push_back(samples);
                } catch (const Unsupported& error) {
                    EXPECT_TRUE(contains(error.what(), "samples for this use"));
                }
            }
            RecordProperty("samples", ::testing::PrintToString(found) + " on " + device().name());
            return found;
        }();
        EXPECT_GE(all.size(), 2U);
        return all;
    }

    /// Each emulated shader against one that reads SampleMask for each pixel.
    static void compare_masks(const std::string& modes, const std::string& state) {
        const std::string mask = "o = vec4(COVERAGE, 0, 0, 0.5);";
        const std::pair<std::string, const char*> ways[] = {
            {main_of(mask), ""},
            {main_of(mask + "o.y = gl_SampleMaskIn[0] ^ 1 << gl_SampleID;"), ""},
            {kSamplePlace + main_of(mask + "o.y = float(place.x < -1);"), ""},
            {main_of(mask), "MIN_SAMPLE_SHADING 0.5\n"}};
        std::mt19937 random(2);
        for (const unsigned samples : counts()) {
            Scene scene{random_triangles(random, 14), samples, fragment(modes + main_of(mask), false),
                        state + kBlend, 2};
            const Drawn plain = draw(scene, Mode::Native, &device());
            ASSERT_TRUE(has_any(plain));
            for (const auto& [shader, rate] : ways) {
                scene.shader = fragment(modes + shader);
                scene.state = state + kBlend + rate;
                EXPECT_TRUE(draw(scene, Mode::EmulatedAndOptimized, &device()).samples == plain.samples)
                    << samples << " samples, " << rate << shader;
            }
        }
    }
};

TEST_F(EmulationOnDevice, EachSampleGetsTheMaskOfAPerPixelShader) { compare_masks("", ""); }

TEST_F(EmulationOnDevice, AlsoUnderADepthTestAndASampleMask) {
    compare_masks("", kDepthTest + std::string("SAMPLE_MASK 0xF7FD\n"));
}

TEST_F(EmulationOnDevice, AlsoWithEarlyTests) {
    compare_masks("layout(early_fragment_tests) in;", kDepthTest);
}

TEST_F(EmulationOnDevice, AlsoWithPostDepthCoverage) {
    if (!device().offers("VK_EXT_post_depth_coverage")) GTEST_SKIP() << "it lacks VK_EXT_post_depth_coverage";
    compare_masks("layout(post_depth_coverage) in;", kDepthTest);
}

TEST_F(EmulationOnDevice, InputsDerivativesAndWritesAreThoseOfSampleShading) {
    if (!device().offers("shaderDemoteToHelperInvocation")) GTEST_SKIP() << "it cannot demote";
    const std::string shader = kSamplePlace + main_of(
                                                  "o = vec4(place.x + 2 * place.y, dFdxFine(place.x * "
                                                  "place.y), dot(gl_SamplePosition, vec2(1, 16)), 1);"
                                                  "note(uvec4(PIXEL, gl_SampleID, gl_SampleMaskIn[0], 0));");
    std::mt19937 random(3);
    for (const unsigned samples : counts()) {
        Scene scene{random_triangles(random, 6), samples, fragment(shader, false)};
        const Drawn plain = draw(scene, Mode::Native, &device());
        scene.shader = fragment(shader);
        const Drawn emulated = draw(scene, Mode::Emulated, &device());
        ASSERT_FALSE(plain.notes.empty());
        EXPECT_TRUE(emulated.notes == plain.notes) << samples;
        for (std::size_t i = 0; i < 4 * plain.samples.size(); ++i)
            ASSERT_NEAR(emulated.samples[i / 4][i % 4], plain.samples[i / 4][i % 4], 1e-3)
                << samples << ' ' << i;
    }
}

}  // namespace
}  // namespace whittle::testing
