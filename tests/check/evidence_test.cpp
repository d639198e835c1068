// What a verdict rests on.
#include "check/check.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

using testing::contains;
using testing::Ran;

const CheckOptions kOptions{{"", {}, 4096, {}}, 32, 0, {}};

Report on_cpu(const std::string& declarations, const std::string& a, const std::string& b) {
    return check_on_cpu(shader(declarations, a), shader(declarations, b), kOptions);
}

/// No search turns this round, and chance meets it once in 2^64 tries.
const std::string kLocked = kWords + std::string(R"(
    uint stir(uint x) { for (int k = 0; k < 3; k++) x = (x ^ x >> 15) * 0x2C1B3C6Du; return x ^ x >> 13; }
    bool opens(uint i) { return stir(src[i]) == 0x1234567u && stir(src[i] + 1u) == 0x7654321u; })");

struct Files : testing::Scratch {
    void expect(const std::string& arguments, int status, const std::string& text) const {
        const Ran ran = whittle(arguments);
        EXPECT_EQ(ran.status, status) << arguments << '\n' << ran.err;
        EXPECT_TRUE(contains(ran.out + ran.err, text)) << arguments;
    }
};

struct LockedFiles : Files {
    LockedFiles() {
        // The body begins on line 12.
        write("full.comp",
              source(kLocked, "dst[i] = 0u; if (opens(i)) {\ndst[i] = 1u;\n\n\ndst[i + 1024u] = 2u; }"));
        write("gutted.comp", source(kLocked, "dst[i] = 0u;"));
    }
};

TEST(Evidence, IsLackingWhereMostStoresNeverRan) {
    const LockedFiles files;
    files.expect("check full.comp gutted.comp", 3,
                 "2 of its 3 stores never wrote a defined value in bounds, on lines 12, 15;");
    files.expect("check gutted.comp full.comp", 3, "most of what full.comp writes");
    files.expect("check full.comp gutted.comp --json", 3, "\"line\": 15");
    files.expect("build full.comp --check", 3, "never reached most");
}

using EvidenceOnDevice = testing::OnDevice;

TEST_F(EvidenceOnDevice, IsLackingWhereMostStoresNeverRan) {
    LockedFiles().expect("check full.comp gutted.comp --on vulkan --runs 4", 3, "on lines 12, 15;");
}

TEST(Evidence, IsLackingWhereMostOfAStoredValuesCodeNeverRan) {
    std::string work;
    for (int i = 0; i < 40; ++i) work += "x = x * x + src[i + " + std::to_string(i) + "u];";
    const Report report =
        on_cpu(kLocked, "uint x = 1u; if (opens(i)) {" + work + "} dst[i] = x;", "dst[i] = 1u;");
    EXPECT_EQ(report.verdict, Verdict::None);
    EXPECT_TRUE(contains(report.reason, "of its code never ran"));
}

TEST(Evidence, NamesAFewStoresThatNeverRanInAWarning) {
    const std::string body = "dst[i] = 0u; dst[i + 1024u] = 1u; if (opens(i)) dst[i] = 2u;";
    const Report report = on_cpu(kLocked, body, body);
    EXPECT_EQ(report.verdict, Verdict::Same);
    EXPECT_TRUE(contains(report.warnings.at(0), "1 of its 3 stores"));
}

TEST(Evidence, NeedsNoStoreThatCannotRun) {
    const std::string mode = kWords + std::string("layout(constant_id = 4) const int kMode = 0;");
    const std::string body = "dst[i] = 1u; if (kMode > 7) { dst[0] = 2u; dst[1] = 3u; dst[2] = 4u; }";
    const Report report = on_cpu(mode, body, body);
    EXPECT_EQ(report.verdict, Verdict::Same);
    EXPECT_TRUE(report.warnings.empty());
}

TEST(Evidence, IsSoughtBeyondTheRunsThatWereAskedFor) {
    // Each test of the header needs a run of its own.
    std::string header;
    for (int i = 0; i < 24; ++i)
        header +=
            "if (src[" + std::to_string(i) + "] * 3u != " + std::to_string(1000003 * (i + 1)) + "u) return;";
    EXPECT_EQ(on_cpu(kWords, "dst[i] = 1u;" + header + "dst[i] = 2u;", "dst[i] = 1u;").verdict,
              Verdict::Different);
}

TEST(Evidence, IsSoughtInDataThatLoopsDependOn) {
    // Such data starts out below 17, and no comparison shows the way to this entry.
    const std::string decoder =
        kWords +
        std::string("const bool kRare[8] = {false, false, false, false, false, true, false, false};");
    const std::string start = "uint n = 0u; for (uint k = 0u; k < (src[i] & 3u); k++) n += k; dst[i] = n;";
    EXPECT_EQ(on_cpu(decoder, start + "if (kRare[src[i] >> 29]) dst[i] = 9u;", start).verdict,
              Verdict::Different);
}

TEST(Evidence, IsSoughtWithOtherSpecializationConstants) {
    const Files files;
    const std::string constants = kWords + std::string(
                                               "layout(constant_id = 1) const bool kFlips = false; "
                                               "layout(constant_id = 2) const int kMode = 0;");
    const std::string used = "dst[i] = src[i] + uint(kFlips) + kMode;";
    files.write("a.comp", source(constants, used));
    files.write("flip.comp", source(constants, used + "if (kFlips) dst[i] = 0u;"));
    files.write("mode.comp", source(constants, used + "switch (kMode) { case -3: dst[i] = 0u; }"));
    files.expect("check flip.comp a.comp", 1, "specialization constant 1 is true");
    files.expect("run flip.comp.repro.amber", 1, "was expected");
    files.expect("check mode.comp a.comp", 1, "specialization constant 2 is -3");
    files.expect("check flip.comp a.comp --spec 1=false", 0, "same");
}

TEST(Evidence, IsSoughtBesideAConstantsBoundsAndItsDefault) {
    const std::string constants =
        kWords + std::string(
                     "layout(constant_id = 1) const uint K = 1u; layout(constant_id = 2) const int S = 0; "
                     "layout(constant_id = 3) const float F = 1.0;");
    const std::string plain = "dst[i] = i;";
    for (const std::string more :
         {"if (K > 1u) dst[i] = 0u;", "if (40u < K) dst[i] = 0u;", "if (S < -9) dst[i] = 0u;",
          "if (F > 7.5) dst[i] = 0u;", "dst[i] *= K;", "dst[i] += S;", "dst[i] = uint(float(i) * F);"}) {
        EXPECT_EQ(on_cpu(constants, plain, plain + more).verdict, Verdict::Different) << more;
        EXPECT_EQ(on_cpu(constants, plain + more, plain).verdict, Verdict::Different) << more;
    }
    // Not a length, and not where the first shader is undefined.
    EXPECT_EQ(on_cpu(constants, "uint a[K + 1u]; a[0] = a.length(); dst[i] = a[0];", "dst[i] = 2u;").verdict,
              Verdict::Same);
    EXPECT_EQ(on_cpu(constants, "uint a[2] = uint[](i, i); dst[i] = a[K];", plain).verdict, Verdict::Same);
}

TEST(Evidence, ListsTheLinesThatNeverRan) {
    const Files files;
    files.write(
        "a.comp",
        source(kWords, "dst[i] = src[i] * 3u + src[i + 1u] * 5u;\nif (i > 99999999u)\ndst[0] = 1u;\n"));
    files.expect("check a.comp a.comp --json", 0, "\"never_ran\"");
    files.expect("check a.comp a.comp --json", 0, "\"line\": 11");
}

TEST(Undefined, AnAddressLeavesItsInvocationOut) {
    const Files files;
    const auto write = [&](const std::string& name, const std::string& address) {
        files.write(name, R"(#version 450
            layout(push_constant) uniform Job { int last; };
            layout(binding = 0) uniform sampler2D picture;
            layout(location = 0) flat in int x;
            layout(location = 0) out vec4 color;
            void main() { color = texelFetch(picture, ivec2()" +
                              address + ", 0), 0); }");
    };
    // A clamp whose bounds are out of order is undefined.
    write("clamped.frag", "clamp(x & 63, 0, last)");
    write("least.frag", "min(x & 63, last)");
    for (const std::string flags : {"", " --assume-in-bounds"}) {
        files.expect("check clamped.frag least.frag" + flags, 0, "undefined GlslSClamp");
        files.expect("check least.frag clamped.frag" + flags, flags.empty() ? 1 : 0,
                     flags.empty() ? "no defined value" : "same");
    }
}

TEST(Barriers, OfASubgroupDoNotOrderTheWorkgroup) {
    const std::string shared =
        "#extension GL_KHR_shader_subgroup_basic : require\n" + std::string(kWords) + "shared uint cell[64];";
    const auto verdict = [&](const std::string& partner) {
        const std::string read = "dst[i] = cell[i & 63u ^ " + partner + "];";
        return on_cpu(shared, "cell[i & 63u] = src[i]; barrier();" + read,
                      "cell[i & 63u] = src[i]; subgroupBarrier();" + read)
            .verdict;
    };
    EXPECT_EQ(verdict("31u"), Verdict::Same);
    EXPECT_EQ(verdict("32u"), Verdict::Different);
}

struct ImageFiles : Files {
    ImageFiles() {
        const std::string head =
            "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in;\n"
            "layout(binding = 0, r32ui) uniform uimage2D target;\n"
            "void main() { ivec2 at = ivec2(gl_GlobalInvocationID);";
        write("fill.comp", head + "imageStore(target, at, uvec4(at.x)); }");
        write("guarded.comp",
              head + "if (all(lessThan(at, imageSize(target)))) imageStore(target, at, uvec4(at.x)); }");
        write("sum.comp",
              head + "if (gl_LocalInvocationIndex == 0u) imageStore(target, at / 8, uvec4(at.x)); }");
        write("words.comp", source(kWords, "dst[i] = i;"));
    }
};

TEST(Fit, CostRefusesAJobThatFallsOutside) {
    const ImageFiles files;
    files.expect("cost fill.comp --groups 40,30 --runs 1", 3,
                 "outside their 64x64 image: give --image-size 320,240");
    files.expect("cost guarded.comp --groups 40,30 --runs 1", 3, "--image-size 320,240");
    files.expect("cost fill.comp --groups 40,30 --runs 1 --image-size 320,240 --json", 0,
                 "\"output_bytes\": 4.0");
    files.expect("cost sum.comp --groups 40,30 --runs 1", 0, "total");
    files.expect("cost words.comp --words 64 --runs 1", 3, "give --words 1024");
    files.expect("cost fill.comp --image-size 0", 2, "--image-size");
    files.expect("cost fill.comp --image-size 65536,65536", 3, "more than 1 GiB");
}

TEST_F(EvidenceOnDevice, BenchRefusesAJobThatFallsOutside) {
    const ImageFiles files;
    const std::string bench = "bench fill.comp guarded.comp --runs 1 --samples 2 --groups 40,30";
    files.expect(bench, 3, "give --image-size 320,240");
    files.expect(bench + " --image-size 320,240", 0, "times as fast");
}

TEST(Scripts, ShowARaceThatOnlyTheSecondShaderHas) {
    const Files files;
    files.write("a.comp", source(kWords, "uint x = src[i ^ 1u]; barrier(); dst[i] = x;"));
    files.write("b.comp", source(kWords, "uint x = src[i ^ 1u]; dst[i] = x;"));
    files.write("s.amber",
                "#!amber\nSHADER compute k GLSL FILE a.comp\nBUFFER both DATA_TYPE uint32 SIZE 64 "
                "SERIES_FROM 0 INC_BY 1\n"
                "PIPELINE compute p\nATTACH k\nBIND BUFFER both AS storage DESCRIPTOR_SET 0 BINDING 0\n"
                "BIND BUFFER both AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\nRUN p 1 1 1\n");
    files.expect("check a.comp b.comp --script s.amber", 1, "no defined value from b.comp");
    files.expect("check a.comp a.comp --script s.amber", 0, "same");
    files.expect("check a.comp b.comp --script s.amber --entry other", 2, "--entry");
    // What is undefined does not pass, although it gives the right bytes in lockstep.
    files.write("a.comp",
                source(kWords + std::string("shared uint cell[64];"), "cell[i] = i; dst[i] = cell[i ^ 1u];"));
    files.expect("run s.amber", 1, "races with another on shared memory");
}

struct DrawFiles : Files {
    DrawFiles(const std::string& target, const std::string& body, const std::string& end) {
        write("a.frag",
              "#version 450\nlayout(location = 0) out vec4 c; layout(binding = 0) buffer B { uint w; };\n"
              "void main() { w = 1u; " +
                  body + " }");
        write("s.amber",
              "#!amber\nDEVICE_FEATURE fragmentStoresAndAtomics\nSHADER vertex v PASSTHROUGH\nSHADER "
              "fragment f GLSL FILE a.frag\n"
              "BUFFER w DATA_TYPE uint32 DATA 0 END\nIMAGE t FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 4 HEIGHT 4" +
                  target +
                  "\nPIPELINE graphics p\nATTACH v\nATTACH f\nFRAMEBUFFER_SIZE 4 4\nBIND BUFFER t AS color "
                  "LOCATION 0\n"
                  "BIND BUFFER w AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN p DRAW_RECT POS 0 0 SIZE 4 "
                  "4\n" +
                  end);
    }
};

TEST(Scripts, ExpectNoColorOfAnUndefinedPixel) {
    DrawFiles("", "c.rgb = vec3(0);", "EXPECT t IDX 0 0 SIZE 4 4 EQ_RGB 0 0 0\n")
        .expect("run s.amber", 0, "passed");
    DrawFiles("", "c.rgb = vec3(0);", "EXPECT t IDX 0 0 SIZE 4 4 EQ_RGBA 0 0 0 0\n")
        .expect("run s.amber", 1, "an undefined value at pixel (0, 0)");
}

TEST_F(EvidenceOnDevice, IsLackingForSamplesThatNothingReads) {
    DrawFiles(" SAMPLES 4", "c = vec4(1);", "")
        .expect("check a.frag a.frag --script s.amber --on vulkan", 3, "multisampled image t");
}

}  // namespace
}  // namespace whittle::check
