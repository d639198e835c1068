#include "common/device.hpp"
#include "hoist/shaders.hpp"

namespace whittle::testing {
namespace {

struct Case {
    const char* block;
    const char* value;
    bool converts;
};

constexpr Case kCases[] = {
    {"readonly buffer Job { uint a; uvec2 b; uvec3 c; uint d; }", "job.a + job.b.y * job.c.z + job.d", true},
    {"readonly buffer Job { uvec4 rows[4]; uint k; }",
     "job.rows[job.k & 3u].y + job.rows[gl_WorkGroupID.x & 3u].x", true},
    {"layout(std140) readonly buffer Job { uint list[3]; mat2 m; }",
     "job.list[2] + floatBitsToUint(job.m[1].x)", true},
    {"readonly buffer Job { uvec4 rows[1024]; }", "job.rows[1023].w", true},
    {"readonly buffer Job { uvec4 rows[1025]; }", "job.rows[1023].w", false},
    {"readonly buffer Job { uvec4 rows[4]; }", "job.rows[i & 3u].y", false},
    {"readonly buffer Job { uvec4 rows[4]; uint k; }", "job.rows[job.k & 7u].y", false},
    {"readonly buffer Job { uint list[3]; }", "job.list[2]", false},
    {"readonly buffer Job { mat2 m; }", "floatBitsToUint(job.m[1].x)", false},
    {"readonly buffer Job { Pair p; uint after; }", "job.p.a + job.after", false},
    {"readonly buffer Job { uvec4 rows[]; }", "job.rows[0].x", false},
    {"readonly coherent buffer Job { uint a; }", "job.a", false},
    {"buffer Job { uint a; }", "job.a", false},
};

void write_shader(const Scratch& scratch, const Case& one) {
    scratch.write("a.comp", compute_shader(std::string("struct Pair { uint a, b; };\nlayout(binding = 2) ") +
                                               one.block + " job;",
                                           std::string("dst[i] = src[i] ^ (") + one.value + ");"));
}

TEST(UniformBuffers, TakeOnlySmallReadOnlyBlocksAtUniformAddresses) {
    const Scratch scratch;
    for (const Case& one : kCases) {
        write_shader(scratch, one);
        // The two versions declare a storage block in different ways.
        for (const std::string version : {"1.0", "1.3"}) {
            ASSERT_TRUE(succeeds(scratch.whittle(
                "build a.comp --uniform-buffers --strip --check -o a.spv --target-env vulkan" + version)))
                << one.block;
            const std::string json = scratch.whittle("reflect a.spv").out;
            EXPECT_EQ(contains(json, "\"uniform_buffer\""), one.converts) << one.block;
            EXPECT_EQ(contains(json, "\"was\": \"storage_buffer\""), one.converts) << one.block;
        }
    }
}

TEST(UniformBuffers, TakeAnyUniformIndexIfBoundsAreAssumed) {
    const Scratch scratch;
    write_shader(scratch, {"readonly buffer Job { uvec4 rows[4]; uint k; }", "job.rows[job.k].y", true});
    ASSERT_TRUE(succeeds(scratch.whittle("build a.comp --uniform-buffers --assume-in-bounds -o a.spv")));
    EXPECT_TRUE(contains(scratch.whittle("reflect a.spv").out, "\"uniform_buffer\""));
}

TEST(UniformBuffers, FeedTheDerivedBlock) {
    const Scratch scratch;
    write_shader(scratch, kCases[0]);
    ASSERT_TRUE(succeeds(scratch.whittle("build a.comp --uniform-buffers --hoist --check -o a.spv")));
    EXPECT_FALSE(contains(scratch.whittle("dis a.spv").out, "OpIMul"));
    EXPECT_TRUE(succeeds(scratch.whittle("cost a.comp --against a.spv")));
}

using UniformBuffersOnDevice = OnDevice;

TEST_F(UniformBuffersOnDevice, GiveTheSameBytes) {
    const Scratch scratch;
    for (const Case& one : std::span(kCases).first(4)) {
        write_shader(scratch, one);
        ASSERT_TRUE(succeeds(scratch.whittle("build a.comp --uniform-buffers -o a.spv")));
        EXPECT_TRUE(succeeds(scratch.whittle("bench a.comp a.spv --runs 4 --samples 2"))) << one.block;
        EXPECT_TRUE(succeeds(scratch.whittle("check a.spv a.comp --runs 4 --on vulkan"))) << one.block;
    }
}

}  // namespace
}  // namespace whittle::testing
