// The rasterizer against the specification, and against a device.
#include "common/device.hpp"
#include "scripts.hpp"

#include <cstring>
#include <random>

namespace whittle::script {
namespace {

constexpr std::size_t kSide = 16;

/// Draws triangles from four floats for each vertex into buffer 1, with a pipeline that has these lines too.
Script drawing(const std::string& positions, unsigned samples, const std::string& fragment,
               const std::string& state = "") {
    return script_of(
        "SHADER vertex v GLSL\n#version 450\nlayout(location = 0) in vec4 p;\nlayout(location = 0) out vec2 "
        "smoothly;\n"
        "layout(location = 1) noperspective out float linearly;\n"
        "void main() { gl_Position = p; smoothly = p.xy; linearly = p.z / p.w; }\nEND\n"
        "SHADER fragment f GLSL\n#version 450\nlayout(location = 0) in vec2 smoothly;\n"
        "layout(location = 1) noperspective in float linearly;\nlayout(location = 0) out vec4 o;\n" +
        fragment + "\nEND\nBUFFER p DATA_TYPE vec4<float> DATA " + positions +
        " END\nBUFFER frame FORMAT R32G32B32A32_SFLOAT\n"
        "BUFFER samples FORMAT R32G32B32A32_SFLOAT SAMPLES " +
        std::to_string(samples) +
        "\nPIPELINE graphics g\nATTACH v\nATTACH f\nFRAMEBUFFER_SIZE 16 16\nVERTEX_DATA p LOCATION 0\n" +
        (samples == 1 ? "BIND BUFFER frame AS color LOCATION 0\n"
                      : "BIND BUFFER samples AS color LOCATION 0\nBIND BUFFER frame AS resolve\n") +
        state + "END\nCLEAR g\nRUN g DRAW_ARRAY AS TRIANGLE_LIST\n");
}

std::vector<float> floats(const Script& script, const vulkan::Device* device = nullptr) {
    RunOptions options;
    options.device = device;
    const Bytes bytes = run(script, options).buffers[1];
    std::vector<float> values(bytes.size() / 4);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
}

constexpr const char* kAdd = "BLEND\nDST_COLOR_FACTOR one\nDST_ALPHA_FACTOR one\nEND\n";
constexpr const char* kWhole = "-1 -1 0 1  3 -1 0 1  -1 3 0 1";

/// On a grid of eighths of a pixel, so that edges often pass through samples.
std::string place(std::mt19937& random, unsigned w = 1, double z = 0) {
    const auto side = [&] {
        return std::to_string((static_cast<double>(random() % 160) / 64 - 1.25) * w) + ' ';
    };
    std::string text = side();
    text += side();
    return text + std::to_string(z * w) + ' ' + std::to_string(w) + ' ';
}

TEST(Raster, AFanCoversEachSampleOnce) {
    std::mt19937 random(1);
    const std::array<const char*, 5> corners{"-2 -2 0 1 ", "2 -2 0 1 ", "2 2 0 1 ", "-2 2 0 1 ",
                                             "-2 -2 0 1 "};
    for (unsigned round = 0; round < 15; ++round) {
        const std::string middle = place(random);
        std::string fan;
        for (std::size_t i = 0; i < 4; ++i)
            fan += middle + corners[i + round % 2] + corners[i + 1 - round % 2];
        const Script script = drawing(fan, 1U << round % 5, "void main() { o = vec4(1); }", kAdd);
        const Bytes bytes = run(script).buffers[round % 5 == 0 ? 1 : 2];
        for (std::size_t at = 0; at < bytes.size(); at += 4)
            ASSERT_EQ(Scalar({0, 4}).load(&bytes[at]), 0x3F800000U) << round;
    }
}

TEST(Raster, TheStandardSamplesEachHaveARowAndAColumn) {
    for (const unsigned samples : {2U, 4U, 8U, 16U}) {
        const std::vector<float> mean =
            floats(drawing(kWhole, samples,
                           "void main() { o = vec4(ivec2(1) << ivec2(gl_SamplePosition * " +
                               std::to_string(samples) + "), gl_SampleMaskIn[0], 0); }"));
        for (std::size_t i = 0; i < 3; ++i)
            EXPECT_EQ(mean[i] * static_cast<float>(samples), static_cast<float>((1U << samples) - 1));
    }
}

TEST(Raster, TheSampleMaskAndAPartialRateSplitTheSamples) {
    Script script = drawing(kWhole, 8, "void main() { o = vec4(gl_SampleMaskIn[0]); }");
    for (BoundPipeline& job : script.pipelines) {
        if (!job.pipeline.graphics) continue;
        job.pipeline.graphics->state.sample_mask = 0x3E;
        job.pipeline.graphics->state.min_sample_shading = 0.25;
    }
    EXPECT_EQ(floats(script)[0] * 8, 3 * 0x0E + 2 * 0x30);
}

TEST(Raster, EarlyTestsIgnoreTheShadersDepth) {
    const std::string test = "DEPTH\nTEST on\nCOMPARE_OP less\nEND\n";
    const std::string body = "void main() { o = vec4(1); gl_FragDepth = 1; }";
    EXPECT_EQ(floats(drawing(kWhole, 1, body, test))[0], 0);
    EXPECT_EQ(floats(drawing(kWhole, 1, "layout(early_fragment_tests) in;" + body, test))[0], 1);
}

using RasterOnDevice = testing::OnDevice;

TEST_F(RasterOnDevice, CoverageAndFacingAgree) {
    std::mt19937 random(2);
    for (const unsigned samples : {1U, 4U}) {
        std::string triangles;
        // Inside the viewport, since a device may move an edge when it clips.
        for (int i = 0; i < 600; ++i)
            triangles +=
                std::to_string(static_cast<double>(random() % 129) / 64 - 1) + (i % 2 == 0 ? " " : " 0 1 ");
        const Script script = drawing(
            triangles, samples, "void main() { o = vec4(1, gl_FrontFacing, gl_SampleMaskIn[0], 0); }", kAdd);
        EXPECT_EQ(floats(script), floats(script, &device())) << samples;
    }
}

TEST_F(RasterOnDevice, ClippingAndInterpolationAgree) {
    std::mt19937 random(3);
    std::size_t covered = 0;
    std::size_t at_edges = 0;
    for (int round = 0; round < 12; ++round) {
        std::string triangle = place(random, 1, 0.5);
        triangle += place(random, 2, -0.25);
        triangle += place(random, 4, 1.25);
        const Script script = drawing(
            triangle, 1, "void main() { o = vec4(smoothly.x + smoothly.y, linearly, gl_FragCoord.zw); }");
        const std::vector<float> ours = floats(script);
        const std::vector<float> theirs = floats(script, &device());
        for (std::size_t at = 0; at < 4 * kSide * kSide; at += 4) {
            at_edges += (ours[at + 3] == 0) != (theirs[at + 3] == 0) ? 1 : 0;
            if (ours[at + 3] == 0 || theirs[at + 3] == 0) continue;
            ++covered;
            for (const std::size_t i : {0U, 2U, 3U})
                ASSERT_NEAR(ours[at + i], theirs[at + i], 0.02) << triangle << i;
            // Depth is linear in the framebuffer. Lavapipe 22.3 can clip a noperspective value to NaN.
            ASSERT_NEAR(ours[at + 1], ours[at + 2], 1e-5) << triangle;
        }
    }
    EXPECT_GT(covered, 100U);
    EXPECT_LT(at_edges * 50, covered);
}

}  // namespace
}  // namespace whittle::script
