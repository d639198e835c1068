#include "check/check.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

using testing::contains;

class CheckOnDevice : public testing::OnDevice {
protected:
    Report run(const std::string& declarations, const std::string& a, const std::string& b,
               std::uint32_t vulkan_minor = 1) {
        VulkanBackend backend(device(), 600);
        return check(shader(declarations, a, vulkan_minor), shader(declarations, b, vulkan_minor), backend,
                     options);
    }

    /// The member that differs, or else the verdict.
    std::string outcome(const std::string& declarations, const std::string& a, const std::string& b) {
        try {
            const Report report = run(declarations, a, b);
            return report.difference                 ? report.difference->member
                   : report.verdict == Verdict::Same ? "same"
                                                     : report.reason;
        } catch (const Error& error) {
            return error.what();
        }
    }

    CheckOptions options{{"", {}, 4096, {}}, 16, 0, {}};
};

TEST_F(CheckOnDevice, CallsEqualShadersTheSame) {
    const Report report = run(kWords, "dst[i] += src[i] % 8 + 1;", "dst[i] += (src[i] & 7) + 1;");
    EXPECT_EQ(report.verdict, Verdict::Same);
    EXPECT_EQ(report.runs_that_wrote, 16U);
}

TEST_F(CheckOnDevice, WhatIsUndefinedInTheFirstMayDiffer) {
    const std::string guarded = "dst[i] = src[i] % 4u == 0u ? 77u : 12u / (src[i] % 4u);";
    EXPECT_EQ(outcome(kWords, "dst[i] = 12u / (src[i] % 4u);", guarded), "same");
    EXPECT_TRUE(outcome(kWords, guarded, "dst[i] = 12u / (src[i] % 4u);").starts_with("dst["));
    EXPECT_TRUE(outcome(kWords, "dst[i] = 13u / (src[i] % 4u);", guarded).starts_with("dst["));
    EXPECT_EQ(outcome(kWords, "dst[i] = 12u / (src[i] & 0u);", "dst[i] = 77u;"),
              "no run wrote anything that is defined");
}

TEST_F(CheckOnDevice, ShowsWhereTheyDiffer) {
    const Difference difference =
        run(kWords, "dst[i] = i;", "dst[i] = i == 70 ? 255 : i;").difference.value_or(Difference{});
    EXPECT_EQ(difference.slot, (Slot{0, 1}));
    EXPECT_EQ(difference.offset, 280);
    EXPECT_EQ(difference.member, "dst[70]");
    EXPECT_EQ(difference.a, "70 (0x00000046)");
    EXPECT_EQ(difference.b, "255 (0x000000FF)");
}

TEST_F(CheckOnDevice, TriesEdgeValues) {
    EXPECT_TRUE(contains(outcome(kWords, "dst[i] = src[i];", "dst[i] = src[i] == 0x80000000u ? 0 : src[i];"),
                         "dst["));
}

TEST_F(CheckOnDevice, HasNoVerdictIfNothingIsWritten) {
    EXPECT_EQ(outcome(kWords, "dst[i] = dst[i];", ""), "no run wrote anything");
    EXPECT_EQ(outcome("", "", ""), "same");
    EXPECT_EQ(outcome(kWords, "", "if (i == 3) dst[3]++;"), "dst[3]");
}

TEST_F(CheckOnDevice, SeesAWritePastTheEnd) {
    const std::string past = "dst[i] = i; dst[4096] = 1;";
    EXPECT_EQ(outcome(kWords, "dst[i] = i;", past), "guard");
    EXPECT_TRUE(contains(run(kWords, past, past).warnings.at(0), "past the end"));
    options.job.assumes_in_bounds = true;
    EXPECT_EQ(outcome(kWords, "dst[i] = dst.length();", "dst[i] = 4096;"), "same");
}

TEST_F(CheckOnDevice, GivesTheWordsAndGroupsAskedFor) {
    const std::string job = kWords + std::string(R"(
        layout(set = 1, binding = 2) uniform Job { uint a; float b; };
        layout(push_constant) uniform Push { int c; };)");
    const std::string sum = "if (gl_WorkGroupID.y == 0) dst[i] = a + uint(b * 2) + c + gl_NumWorkGroups.y;";
    EXPECT_EQ(outcome(job, sum, "dst[i] = 304;"), "dst[0]");
    options.job.given = {{{1, 2}, {300, 0x3FC00000}}, {{kPushConstants, 0}, {0xFFFFFFFF}}};
    options.job.groups = {3, 2, 1};
    EXPECT_EQ(outcome(job, sum, "dst[i] = 304;"), "same");
    EXPECT_TRUE(contains(outcome(kWords, "", ""), "no set 1, binding 2"));
    options.job.given = {{{1, 2}, {1, 2, 3}}};
    EXPECT_TRUE(contains(outcome(job, sum, sum), "do not fit"));
}

TEST_F(CheckOnDevice, KeepsLoopsShort) {
    // With any 32-bit bound this would run for minutes, or until lavapipe cuts the loop short.
    EXPECT_EQ(outcome(kWords, "uint s = 0; for (uint k = 0; k < src[i]; k++) s += k; dst[i] = s;",
                      "dst[i] = src[i] * (src[i] - 1) / 2;"),
              "same");
}

TEST_F(CheckOnDevice, StaysWithinAssumptions) {
    for (const std::uint32_t minor : {0U, 1U, 2U}) {  // each declares a storage buffer in its own way
        EXPECT_EQ(
            run(kWords, "ASSUME(src[i] < 256); dst[i] = src[i] & 255;", "dst[i] = src[i];", minor).verdict,
            Verdict::Same);
    }
    EXPECT_TRUE(contains(outcome(kWords, "ASSUME(src[i] < 256); dst[i] = src[i] & 127;", "dst[i] = src[i];"),
                         "dst["));
    EXPECT_EQ(outcome(kWords, "ASSUME(src[i] == 12345); dst[i] = src[i];", "dst[i] = 12345;"), "same");
    EXPECT_TRUE(contains(outcome(kWords, "ASSUME(src[i] * 2 == 1); dst[i] = 1;", "dst[i] = 1;"), "ASSUME"));
}

TEST_F(CheckOnDevice, ComparesFloatsExactlyOnlyWhenPrecise) {
    const std::string floats = "layout(binding = 0) buffer F { float f[]; };";
    const std::string a = "precise float x = f[i] * 3.0; f[i] = x;";
    const std::string b = "precise float x = f[i] * 3.000001; f[i] = x;";
    EXPECT_EQ(outcome(floats, "f[i] *= 3.0;", b), "same");
    EXPECT_TRUE(contains(outcome(floats, "f[i] *= 3.0;", "f[i] *= 3.01;"), "f["));
    EXPECT_TRUE(contains(outcome(floats, a, b), "f["));
    EXPECT_TRUE(contains(outcome(kPreserve + floats, a, b), "f["));
    EXPECT_EQ(outcome(kPreserve + floats, a, a), "same");
}

TEST_F(CheckOnDevice, BindsArraysOfBuffers) {
    const Report report = run("layout(binding = 0) buffer B { uint w[]; } b[3];", "b[1].w[i] = b[0].w[i];",
                              "b[1].w[i] = b[2].w[i];");
    EXPECT_EQ(report.difference.value_or(Difference{}).resource, "b[1]");
}

TEST_F(CheckOnDevice, BindsImagesAndTexelBuffers) {
    const std::string images = R"(
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, rgba8) uniform writeonly image2D result;
        layout(binding = 2) uniform texture3D volume;
        layout(binding = 3) uniform sampler nearest;
        layout(binding = 4) uniform usamplerBuffer words;
        layout(binding = 5, r32ui) uniform uimageBuffer sums;
        layout(binding = 6) uniform samplerCube sky;
        layout(binding = 7, r32i) uniform iimage2DArray layers;
        #define AT ivec2(i % 64, i / 64))";
    const std::string fetch = "imageStore(result, AT, texelFetch(picture, AT, 0));";
    EXPECT_EQ(outcome(images, fetch, "imageStore(result, AT, textureLod(picture, (AT + 0.5) / 64, 0));"),
              "same");
    EXPECT_TRUE(contains(
        outcome(images, fetch, "imageStore(result, AT, textureLod(sampler3D(volume, nearest), vec3(0), 0));"),
        "texel("));
    EXPECT_EQ(outcome(images, "imageStore(sums, int(i), texelFetch(words, int(i)));",
                      "imageStore(sums, int(i), texelFetch(words, int(i)) + uint(i == 5));"),
              "texel(5, 0, 0).r");
    EXPECT_EQ(outcome(images, "imageStore(layers, ivec3(AT, 1), ivec4(1));",
                      "imageStore(layers, ivec3(AT, 1), ivec4(i != 66));"),
              "texel(2, 1, 1).r");
}

TEST_F(CheckOnDevice, NamesWhatItCannotRun) {
    EXPECT_TRUE(contains(outcome("layout(binding = 3) uniform sampler2DMS many;", "", ""), "multisampled"));
    EXPECT_TRUE(contains(outcome("layout(push_constant) uniform P { uint big[1024]; };", "", ""),
                         "maxPushConstantsSize"));
    const std::string clock = "#extension GL_ARB_shader_clock : require\n" + std::string(kWords);
    EXPECT_TRUE(contains(outcome(clock, "dst[i] = clock2x32ARB().x;", ""), "ShaderClockKHR"));
}

TEST_F(CheckOnDevice, BenchTimesOnlyShadersThatAgree) {
    VulkanBackend backend(device(), 600);
    const Shader a = shader(kWords, "dst[i] += src[i] * 2;");
    const BenchReport report = bench(a, shader(kWords, "dst[i] += src[i] << 1;"), backend, options, 21);
    EXPECT_EQ(report.samples, 21U);
    EXPECT_GT(report.a.median, 0);
    EXPECT_LE(report.b.lower_quartile, report.b.upper_quartile);
    EXPECT_EQ(bench(a, shader(kWords, "dst[i] = 0;"), backend, options, 21).samples, 0U);
}

}  // namespace
}  // namespace whittle::check
