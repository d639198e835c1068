#include "common/device.hpp"
#include "hoist/shaders.hpp"

namespace whittle::testing {
namespace {

constexpr const char* kJob = R"(
    struct Item { vec2 a; uint b; };
    layout(binding = 2) uniform Job {
        uint a, b; int c, d; float x, y; vec4 v; mat4 m; layout(row_major) mat3x2 r; Item items[3];
    } job;
    layout(push_constant) uniform Push { uint mode; vec3 p; } push;
    #define F(value) dst[i] = floatBitsToUint(dot(vec4(value), unpackUnorm4x8(src[i])));
)";

struct Case {
    const char* body;
    const char* gone;  ///< an instruction that moves to the host
};

constexpr Case kCases[] = {
    {"dst[i] = src[i] ^ job.a / (job.b | 1u);", "OpUDiv"},
    {"dst[i] = src[i]; if (job.b != 0u && i > 3u) dst[i] ^= job.a % job.b;", "OpUMod"},
    {"int k; if (job.d > 0) k = job.c / job.d; else k = 7; dst[i] = src[i] ^ uint(k);",
     "OpBranchConditional"},
    {"uint k = 1u; switch (push.mode) { case 1u: case 5u: k = job.a / 3u; break; case 2u: if (job.c < 0) "
     "break; k = job.b; "
     "break; default: k = job.a * job.a; } dst[i] = src[i] ^ k;",
     "OpSwitch"},
    {"dst[i] = 0u; for (uint k = 0u; k < (src[i] & 3u); k++) dst[i] ^= k + bitCount(job.a);", "OpBitCount"},
    {"uint high, low; umulExtended(job.a, job.items[2].b, high, low); dst[i] = (src[i] ^ high) + low;",
     "OpUMulExtended"},
    {"dst[i] = src[i]; if (job.a * job.b > 7u && job.c < 3) dst[i + 2048u] = 1u;", "OpIMul"},
    {"F((job.m * job.m) * unpackUnorm4x8(src[i + 1u]))", "OpMatrixTimesMatrix"},
    {"F(vec4(transpose(inverse(mat3(job.m) + mat3(900))) * unpackUnorm4x8(i).xyz, 1))", "MatrixInverse"},
    {"F(vec4(job.r * push.p, job.r[2].y * job.x, job.items[1].a.y))", "OpMatrixTimesVector"},
    {"F(vec4(normalize(cross(push.p, job.v.zyx) + 0.3), sin(job.x)))", "Normalize"},
    {"F(mix(job.v, job.v.wzyx, smoothstep(0.0, 9.0, job.x)) + mod(job.y, 3.0))", "FMix"},
};

class Hoisting : public ::testing::Test {
protected:
    /// Returns the module's text.
    std::string build(const std::string& body, const std::string& flags = "--hoist --check") {
        scratch.write("a.comp", compute_shader(kJob, body));
        EXPECT_TRUE(succeeds(scratch.whittle("build a.comp -o a.spv " + flags))) << body;
        return scratch.whittle("dis a.spv").out;
    }
    static std::string code_of(const std::string& text) { return text.substr(text.find("OpFunction ")); }

    Scratch scratch;
};

TEST_F(Hoisting, MovesWhatIsTheSameForTheJob) {
    for (const Case& one : kCases) EXPECT_FALSE(contains(code_of(build(one.body)), one.gone)) << one.body;
}

TEST_F(Hoisting, LeavesWhatTheHostCannotKnowOrWouldNotSave) {
    for (const char* body : {"dst[i] = src[i] ^ job.a;", "if (job.a == 3u) dst[i] = 1u;",
                             "dst[i] = src[0] * 3u;", "dst[i] = job.items[i & 1u].b * 3u;"})
        EXPECT_FALSE(contains(build(body), "whittle_derived")) << body;
}

TEST_F(Hoisting, LeavesAPreciseDotProduct) {
    const char* body = "precise float s = dot(job.v, job.v); dst[i] = floatBitsToUint(s);";
    if (!contains(build(body, "-O0"), "NoContraction")) GTEST_SKIP() << "this glslang drops precise from dot";
    EXPECT_FALSE(contains(build(body), "whittle_derived"));
}

TEST_F(Hoisting, KeepsTheFloatsOfAnInvariantOutput) {
    scratch.write("a.vert",
                  "#version 450\ninvariant gl_Position;\nlayout(binding = 0) uniform U { mat4 a, b; };\n"
                  "layout(location = 0) in vec4 p;\nvoid main() { gl_Position = a * b * p; }\n");
    ASSERT_TRUE(succeeds(scratch.whittle("build a.vert --hoist -o a.spv")));
    EXPECT_TRUE(contains(scratch.whittle("dis a.spv").out, "OpMatrixTimesMatrix"));
}

TEST_F(Hoisting, ShowsInTheReflectionAfterStripping) {
    build(kCases[0].body, "--hoist-binding 1.7");
    ASSERT_TRUE(succeeds(scratch.whittle("build a.spv --strip -o b.spv")));
    const std::string json = scratch.whittle("reflect b.spv").out;
    EXPECT_TRUE(
        contains(json, "\"derived_block\": {\n    \"set\": 1,\n    \"binding\": 7,\n    \"size\": 16,"));
    EXPECT_TRUE(succeeds(scratch.whittle("check a.comp b.spv")));
    EXPECT_TRUE(succeeds(scratch.whittle("cost b.spv")));
    EXPECT_TRUE(contains(scratch.whittle("build b.spv --hoist -o c.spv").err, "has a derived block already"));
}

TEST_F(Hoisting, RefusesABindingThatIsTaken) {
    build(kCases[0].body);
    const Ran ran = scratch.whittle("build a.comp --hoist-binding 1 -o b.spv");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "set 0, binding 1 is not free"));
    EXPECT_FALSE(scratch.exists("b.spv"));
}

TEST_F(Hoisting, ACheckRunsTheStoredProgram) {
    const std::string text = build(kCases[0].body);
    const auto with = [&](const std::string& from, const std::string& to) {
        scratch.write("b.spvasm", std::string(text).replace(text.find(from), from.size(), to));
        return scratch.whittle("check a.comp b.spvasm").status;
    };
    EXPECT_EQ(with("step UDiv", "step UDiv"), 0);
    EXPECT_EQ(with("step UDiv", "step UMod"), 1);
    EXPECT_EQ(with("step UDiv", "step UDiv 99"), 1);
    EXPECT_EQ(with("step UDiv", "step Dot"), 3);
    EXPECT_EQ(with("whittle.host 1", "whittle.host 2"), 3);
}

TEST_F(Hoisting, SteeringReachesTheWordsThatTheHostReads) {
    build(
        "dst[i] = src[i]; if (src[i] == (job.a * 3u ^ 5u)) dst[i] = 0u; if (i + (job.b + 1u) == 0x12345678u) "
        "dst[i] = 1u;");
    ASSERT_EQ(scratch.shell("mv a.spv first.spv").status, 0);
    build(
        "dst[i] = src[i]; if (src[i] == (job.a * 3u ^ 5u)) dst[i] = 0u; if (i + (job.b + 1u) == 0x12345678u) "
        "dst[i] = 2u;");
    EXPECT_EQ(scratch.whittle("check first.spv a.spv").status, 1);
}

constexpr const char* kScript = R"(#!amber
SHADER compute s SPIRV-BIN FILE a.spv
BUFFER src DATA_TYPE uint32 SIZE 64 FILL 1
BUFFER dst DATA_TYPE uint32 SIZE 64 FILL 0
BUFFER job DATA_TYPE uint32 SIZE 64 SERIES_FROM 100 INC_BY -93
PIPELINE compute p
  ATTACH s
  BIND BUFFER src AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER dst AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER job AS uniform DESCRIPTOR_SET 0 BINDING 2
  BIND BUFFER src AS storage DESCRIPTOR_SET 0 BINDING 3
END
RUN p 1 1 1
EXPECT dst IDX 0 EQ 15 15
)";

TEST_F(Hoisting, AScriptNeedsNoChange) {
    build(kCases[0].body);
    scratch.write("a.amber", kScript);
    EXPECT_TRUE(succeeds(scratch.whittle("run a.amber")));
}

using HoistingOnDevice = OnDevice;

TEST_F(HoistingOnDevice, GivesTheSameBytes) {
    const Scratch scratch;
    for (const Case& one : std::span(kCases).first(7)) {
        scratch.write("a.comp", compute_shader(kJob, one.body));
        EXPECT_TRUE(succeeds(scratch.whittle("check a.comp --hoist --on vulkan --runs 4 --data 2=100,7")))
            << one.body;
    }
    scratch.write("a.comp", compute_shader(kJob, kCases[0].body));
    scratch.write("a.amber", kScript);
    ASSERT_TRUE(succeeds(scratch.whittle("build a.comp --hoist -o a.spv")));
    EXPECT_TRUE(succeeds(scratch.whittle("run a.amber --on vulkan")));
    EXPECT_TRUE(succeeds(scratch.whittle("bench a.comp a.spv --runs 2 --samples 2")));
}

TEST_F(HoistingOnDevice, WorksForAFragmentShader) {
    const Scratch scratch;
    scratch.write(
        "a.frag",
        "#version 450\nlayout(binding = 0) uniform U { float a, b; };\nlayout(location = 0) in vec4 p;\n"
        "layout(location = 0) out vec4 c;\nvoid main() { c = p * (a * b); }\n");
    EXPECT_TRUE(succeeds(scratch.whittle("check a.frag --hoist --on vulkan --runs 4")));
}

}  // namespace
}  // namespace whittle::testing
