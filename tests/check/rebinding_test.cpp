// Robust access, and one resource at several bindings.
#include "check/repro.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "script/run.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

using testing::contains;

struct Twins {
    std::string declarations;
    std::string a;
    std::string b;
};

Report on_cpu(const Twins& twins, bool assumes_in_bounds = false) {
    CheckOptions options;
    options.job.words = 4096;
    options.job.assumes_in_bounds = assumes_in_bounds;
    return check_on_cpu(shader(twins.declarations, twins.a), shader(twins.declarations, twins.b), options);
}

/// Its script must fail, and pass with the first shader in place of the second.
void expect_different(const Twins& twins, const Report& report, const std::string& rebinding,
                      const vulkan::Device* device = nullptr) {
    SCOPED_TRACE(twins.b);
    ASSERT_EQ(report.verdict, Verdict::Different) << report.reason;
    EXPECT_TRUE(contains(report.rebinding, rebinding));
    const Shader a = shader(twins.declarations, twins.a);
    for (const Shader& second : {a, shader(twins.declarations, twins.b)}) {
        driver::Diagnostics warnings;
        script::RunOptions options;
        options.tracks_undefined = options.is_strict = device == nullptr;
        options.device = device;
        const script::Script script =
            script::parse(write_repro(a, second, {}, report, false), "r", {}, warnings);
        EXPECT_EQ(script::run(script, options).passed(), second.words == a.words);
    }
}

const std::string kBoth =
    "layout(binding = 0) buffer Source { uint src[]; }; layout(binding = 1) buffer Target { uint dst[]; };";
const std::string kWide = kWords + std::string("layout(binding = 0) readonly buffer Wide { uvec4 wide[]; };");

TEST(RobustCheck, SeesAStoreForwardedFromPastTheEnd) {
    const Twins far{kBoth, "src[i + 9000u] = 5u; dst[i] = src[i + 9000u];",
                    "src[i + 9000u] = 5u; dst[i] = 5u;"};
    expect_different(far, on_cpu(far), "");
    EXPECT_EQ(on_cpu(far, true).verdict, Verdict::Same);
    // Only a buffer that is shorter than the job shows this one.
    const Twins near{kBoth, "src[i] = 5u; dst[i] = src[i];", "src[i] = 5u; dst[i] = 5u;"};
    expect_different(near, on_cpu(near), "(Source) ends after");
    EXPECT_EQ(on_cpu(near, true).verdict, Verdict::Same);
}

TEST(RobustCheck, KnowsThatATestOfTheLengthChangesNothing) {
    EXPECT_EQ(
        on_cpu({kWords, "if (i * 5u < dst.length()) dst[i * 5u] = i * 7u < src.length() ? src[i * 7u] : 0u;",
                "dst[i * 5u] = src[i * 7u];"})
            .verdict,
        Verdict::Same);
}

TEST(RobustCheck, SeesAWiderAccessThatStraddlesTheEnd) {
    const std::string words =
        "dst[i] = src[4u * i] + src[4u * i + 1u] + src[4u * i + 2u] + src[4u * i + 3u];";
    const std::string vector = "uvec4 v = wide[i]; dst[i] = v.x + v.y + v.z + v.w;";
    expect_different({kWide, words, vector}, on_cpu({kWide, words, vector}), "(Source) ends after");
    EXPECT_EQ(on_cpu({kWide, words, vector}, true).verdict, Verdict::Same);
    EXPECT_EQ(on_cpu({kWide, vector, words}).verdict, Verdict::Same);
}

TEST(RobustCheck, LengthensABufferForAStoreThatNeverLands) {
    const Twins twins{kWords, "dst[i] = 1u; dst[i + 70000u] = 2u;", "dst[i] = 1u; dst[i + 70000u] = 3u;"};
    expect_different(twins, on_cpu(twins), "the buffers have 71024 words");
}

const std::string kImages = R"(
    layout(binding = 0) uniform sampler2D before;
    layout(binding = 1, rgba8) uniform writeonly image2D after;
    layout(binding = 2) uniform Job { uint width; };
    #define OWN ivec2(gl_LocalInvocationID.x, 3)
    #define OTHER ivec2(gl_LocalInvocationID.x ^ 33u, 3))";
const std::string kTexels = R"(
    layout(binding = 0) uniform usamplerBuffer before;
    layout(binding = 1) writeonly buffer After { uint after[]; };)";

// In each, the second reads after another invocation may have written, if the two bindings are one memory.
const Twins kReordered[] = {
    {kWords, "uint x = src[i ^ 33u]; barrier(); dst[i] = x;", "uint x = src[i ^ 33u]; dst[i] = x;"},
    {kWords, "uint x = src[i]; dst[i] = 1u; dst[i + 1024u] = x;", "dst[i] = 1u; dst[i + 1024u] = src[i];"},
    {kImages,
     "vec4 c = texelFetch(before, OTHER, 0); barrier(); if (OWN.x < width) imageStore(after, OWN, c);",
     "barrier(); if (OWN.x < width) imageStore(after, OWN, texelFetch(before, OTHER, 0));"},
    {kImages, "vec4 c = textureLod(before, (OTHER + 0.5) / 64, 0); barrier(); imageStore(after, OWN, c);",
     "barrier(); imageStore(after, OWN, textureLod(before, (OTHER + 0.5) / 64, 0));"},
    {kTexels, "uint x = texelFetch(before, int(i / 4u ^ 8u)).y; barrier(); after[i] = x;",
     "barrier(); after[i] = texelFetch(before, int(i / 4u ^ 8u)).y;"},
};

TEST(Aliasing, ShowsALostBarrierAndAReadThatSank) {
    for (const Twins& twins : kReordered) {
        expect_different(twins, on_cpu(twins), "are one");
        // A race that only the first has leaves the second free.
        if (twins.a.find("barrier") != std::string::npos) {
            EXPECT_EQ(on_cpu({twins.declarations, twins.b, twins.a}).verdict, Verdict::Same) << twins.a;
        }
    }
}

TEST(Aliasing, IsRuledOutByRestrictAndForUniformBuffers) {
    for (const char* source :
         {"restrict readonly buffer Source { uint src[]; };", "uniform Source { uint src[1024]; };"}) {
        const std::string declarations =
            "layout(binding = 1) buffer Target { uint dst[]; }; layout(binding = 0) " + std::string(source);
        EXPECT_EQ(on_cpu({declarations, kReordered[0].a, kReordered[0].b}).verdict, Verdict::Same) << source;
    }
}

TEST(Aliasing, FindsNoFalseDifferenceInAFilter) {
    const std::string tile = kWords + std::string("shared uint tile[66];");
    const std::string blur = "dst[i] = src[i] + 2u * src[i + 1u] + src[i + 2u];";
    const Report report =
        on_cpu({tile, blur,
                "uint k = gl_LocalInvocationID.x; tile[k] = src[i]; if (k < 2u) tile[k + 64u] = src[i + 64u];"
                "barrier(); dst[i] = tile[k] + tile[k + 2u] + (tile[k + 1u] << 1);"});
    EXPECT_EQ(report.verdict, Verdict::Same);
    EXPECT_GT(report.rebound_runs, 0U);
    EXPECT_TRUE(report.faults.empty());
    // In place these differ in invocation 0, but the others race, so no host runs them so.
    EXPECT_EQ(on_cpu({kWords, "dst[2u * i] = src[i] & 255u; dst[2u * i + 1u] = src[i] >> 8;",
                      "uint x = src[i]; dst[2u * i] = x & 255u; dst[2u * i + 1u] = x >> 8;"})
                  .verdict,
              Verdict::Same);
    // A read that races does no harm while its value is not used.
    EXPECT_EQ(on_cpu({kWords, "dst[i] = src[i] + 1u;",
                      "uint x = src[i ^ 1u]; dst[i] = i > 5000u ? x : src[i] + 1u;"})
                  .verdict,
              Verdict::Same);
}

TEST(Races, OnOneBufferThatOnlyTheSecondHasAreDifferences) {
    for (const char* qualifier : {"", "coherent"}) {
        const Twins twins{"layout(binding = 0) " + std::string(qualifier) + " buffer B { uint w[]; };",
                          "uint x = w[i ^ 1u]; barrier(); w[i] = x;", "uint x = w[i ^ 1u]; w[i] = x;"};
        expect_different(twins, on_cpu(twins), "");
    }
}

using RebindingOnDevice = testing::OnDevice;

TEST_F(RebindingOnDevice, BindsOneResourceTwice) {
    VulkanBackend backend(device(), 600);
    const auto run = [&](const Twins& twins) {
        return check(shader(twins.declarations, twins.a), shader(twins.declarations, twins.b), backend, {});
    };
    // No timing decides these.
    const Twins images{
        "layout(binding = 0, r32ui) uniform uimage2D a; layout(binding = 1, r32ui) uniform uimage2D b;"
        "\n#define AT ivec2(i % 64u, i / 64u)",
        "uvec4 x = imageLoad(a, AT); imageStore(b, AT, x + 1u); imageStore(b, AT + ivec2(0, 32), x);",
        "imageStore(b, AT, imageLoad(a, AT) + 1u); imageStore(b, AT + ivec2(0, 32), imageLoad(a, AT));"};
    for (const Twins& twins : {Twins{kBoth, kReordered[1].a, kReordered[1].b}, images})
        expect_different(twins, run(twins), "are one", &device());
    for (const Twins& twins : kReordered)
        EXPECT_EQ(run({twins.declarations, twins.b,
                       twins.a.find("barrier") != std::string::npos ? twins.a : twins.b})
                      .verdict,
                  Verdict::Same)
            << twins.a;
}

TEST_F(RebindingOnDevice, CutsABufferIfTheDeviceIsRobust) {
    VulkanBackend backend(device(), 600);
    const Twins twins{kWords, "dst[i] = src[i] + 1u;", "dst[i] = i < src.length() ? src[i] + 1u : 2u;"};
    const Report report = check(shader(kWords, twins.a), shader(kWords, twins.b), backend, {});
    if (device().is_robust()) return expect_different(twins, report, "ends after", &device());
    EXPECT_EQ(report.verdict, Verdict::Same);
}

TEST(RobustCommands, TakeAssumeInBounds) {
    const testing::Scratch files;
    files.write("a.comp", source(kBoth, "src[i] = 5u; dst[i] = src[i];"));
    files.write("b.comp", source(kBoth, "src[i] = 5u; dst[i] = 5u;"));
    const testing::Ran ran = files.whittle("check a.comp b.comp");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "--assume-in-bounds"));
    EXPECT_EQ(files.whittle("run a.comp.repro.amber").status, 1);
    EXPECT_EQ(files.whittle("check a.comp b.comp --assume-in-bounds").status, 0);
    EXPECT_EQ(files.whittle("build a.comp --check --assume-in-bounds").status, 0);
}

}  // namespace
}  // namespace whittle::check
