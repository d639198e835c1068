// Each expected count is worked out from the source, by the rules of docs/cost.md.
#include "check/shaders.hpp"
#include "cost/report.hpp"

#include <gtest/gtest.h>

namespace whittle::cost {
namespace {

Profile profile_of(const std::string& text, const std::string& name, const CostOptions& options = {}) {
    glsl::Options with_lines;
    with_lines.debug_info = true;
    const glsl::Result result = glsl::compile(text, name, with_lines, {spirv::Api::Vulkan, 1});
    if (!result.ok()) throw Error(result.diagnostics.at(0));
    return measure(std::array{check::Shader{name, result.words}}, options)[0];
}

/// It starts with one input load, of `i`.
Profile compute(const std::string& body, const std::string& declarations = "",
                const CostOptions& options = {}) {
    return profile_of(check::source(check::kWords + declarations, body), "a.comp", options);
}

std::string counts(const Profile& profile) {
    return describe(profile.counts) + " = " + figure(profile.counts.total);
}

TEST(Counts, StraightCode) {
    const Profile profile = compute("dst[i] = src[i] * 3u + src[i + 1u] / 5u;");
    EXPECT_EQ(counts(profile),
              "1 input loads, 2 loads, 1 stores, 1 multiplications, 1 divisions, 2 arithmetic = 24");
    EXPECT_EQ(profile.output_bytes, 4);
    EXPECT_EQ(profile.invocations, 8U * 1024);
}

TEST(Counts, ALoopTestsOnceMoreThanItRuns) {
    // 5 comparisons and branches; 4 times a load, two additions and k++.
    EXPECT_EQ(counts(compute("uint s = 0u; for (uint k = 0u; k < 4u; k++) s += src[i + k]; dst[i] = s;")),
              "1 input loads, 4 loads, 1 stores, 17 arithmetic, 5 branches = 43");
}

TEST(Counts, BranchesThatDifferWithinASubgroup) {
    // A quarter take the first, and its subgroups disagree. Half take the second, by whole subgroups of 32.
    const std::string body = "if ((i & 3u) == 0u) dst[i] = 1u; if ((i & 32u) == 0u) dst[i + 1024u] = 2u;";
    const Profile profile = compute(body);
    EXPECT_EQ(counts(profile), "1 input loads, 0.75 stores, 4.5 arithmetic, 2 branches = 10.5");
    EXPECT_EQ(profile.counts.divergent_branches, 1);
    EXPECT_EQ(profile.counts.total_with_idle_lanes, 13.5);
    EXPECT_EQ(profile.output_bytes, 3);
    EXPECT_EQ(compute(body, "", {{}, 8, 0, 64}).counts.divergent_branches, 2);
}

TEST(Counts, SharedMemoryAndBarriers) {
    EXPECT_EQ(counts(compute("tile[i & 63u] = src[i]; barrier(); dst[i] = tile[63u - (i & 63u)];",
                             "shared uint tile[64];")),
              "1 input loads, 1 loads, 1 stores, 2 shared accesses, 1 barriers, 3 arithmetic = 36");
}

TEST(Counts, ArraysAreScratchAndOtherVariablesAreFree) {
    EXPECT_EQ(
        counts(compute("uint a[3]; uvec2 v; v.x = i; a[0] = v.x; a[1] = 5u; a[2] = 7u; dst[i] = a[i & 1u];")),
        "1 input loads, 1 stores, 4 scratch accesses, 1 arithmetic = 22");
}

TEST(Counts, AccessesByWidth) {
    const Profile profile = compute(
        "wide[i] = wide[i] + uvec4(scale); pairs[i] = uvec2(i); pairs[i].x = 1u;",
        "layout(binding = 2) buffer W { uvec4 wide[]; }; layout(binding = 3) buffer P { uvec2 pairs[]; };"
        "layout(push_constant) uniform C { uint scale; };");
    using analysis::Work;
    const std::map<Access, double> expected{{{Work::Input, false, 4}, 1}, {{Work::Uniform, false, 4}, 1},
                                            {{Work::Load, false, 16}, 1}, {{Work::Store, true, 4}, 1},
                                            {{Work::Store, true, 8}, 1},  {{Work::Store, true, 16}, 1}};
    EXPECT_EQ(profile.accesses, expected);
    EXPECT_EQ(profile.counts.total, 2 + 4 * 4 + 4);
    EXPECT_EQ(profile.output_bytes, 24);  // a byte that is written twice is one byte
}

TEST(Counts, CallsAtomicsAndSwitches) {
    const Profile profile =
        compute("switch (i & 1u) { case 0u: atomicAdd(dst[0], twice(i)); break; default: break; }",
                "uint twice(uint x) { return x + x; }");
    EXPECT_EQ(counts(profile), "1 input loads, 0.5 atomics, 1.5 arithmetic, 1 branches, 0.5 calls = 12");
    EXPECT_EQ(profile.counts.divergent_branches, 1);
}

TEST(Counts, AssumptionsAreFree) {
    EXPECT_EQ(counts(compute("ASSUME(n > 2u && n * n < 90u && src[i] != n); dst[i] = n;",
                             "layout(binding = 2) uniform J { uint n; };")),
              "1 input loads, 1 uniform loads, 1 stores = 6");
}

TEST(Counts, AVertexShader) {
    const Profile profile = profile_of(R"(#version 450
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec3 normal;
        layout(location = 0) out vec3 direction;
        layout(binding = 0) uniform Camera { mat4 view; };
        void main() {
            gl_Position = view * position;
            direction = normalize(normal);
        })",
                                       "a.vert");
    EXPECT_EQ(counts(profile),
              "2 input loads, 4 uniform loads, 2 output stores, 22 multiplications, 1 transcendentals, 14 "
              "arithmetic = 48");
    EXPECT_EQ(profile.lines.at({"a.vert", 7}).total, 1 + 4 + 1 + 16 + 12);
    EXPECT_EQ(profile.output_bytes, 28);
}

TEST(Counts, AFragmentShader) {
    const Profile profile = profile_of(R"(#version 450
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 colour;
        layout(binding = 0) uniform sampler2D picture;
        void main() { colour = texture(picture, uv) * sin(uv.x) + texelFetch(picture, ivec2(1), 0); })",
                                       "a.frag");
    EXPECT_EQ(
        counts(profile),
        "2 input loads, 1 output stores, 2 fetches, 4 multiplications, 1 transcendentals, 4 arithmetic = 31");
}

TEST(Counts, WorkThatRepeats) {
    const std::string job =
        "layout(binding = 2) uniform J { uint a; uint b; }; uint square(uint x) { return x * x; }";
    // For the job: two loads, a sum and the product in `square`. For a workgroup: its id, and a product.
    const Profile profile = compute(
        "if (i >= 4096u) return; uint k = square(a + b); uint row = gl_WorkGroupID.x * k; dst[i] = row + i;",
        job);
    EXPECT_EQ(profile.counts.same_for_job, 4);
    EXPECT_EQ(profile.counts.same_for_workgroup, 2);
    // What is set under a branch that differs, or leaves a loop that does, differs too.
    EXPECT_EQ(compute("uint k = 1u; if (i < 9u) k = 2u; dst[i] = k * k;").counts.same_for_job, 0);
    EXPECT_EQ(compute("uint k = 0u; while (k < (i & 3u)) k++; dst[i] = k * k;").counts.same_for_job, 0);
}

/// Each piece of advice, as its kind and its saving.
std::string advice(const Profile& profile) {
    std::string text;
    for (const Advice& each : profile.advice)
        text += each.kind + ' ' + figure(each.saving) + (each.line.number != 0 ? ";" : " nowhere;");
    return text;
}

TEST(Advice, NamesWhatOnlyTheAuthorCanChange) {
    const std::string job = "layout(binding = 2) uniform J { int a; int b; };";
    EXPECT_EQ(advice(compute("dst[i] = src[i] + src[i + 1u];")), "");
    // Two accesses and the barrier; and none where each element is read twice.
    const std::string staged = "tile[i & 63u] = src[i]; barrier(); dst[i] = tile[~i & 63u]";
    EXPECT_EQ(advice(compute(staged + ';', "shared uint tile[64];")), "shared_read_once 24;");
    EXPECT_EQ(advice(compute(staged + " + tile[i & 63u];", "shared uint tile[64];")), "");
    EXPECT_EQ(advice(compute("dst[i] = src[i >> 2] + i;")), "own_a_block 3;");
    // A signed division by 4 takes four operations, and a shift one.
    const Profile signed_division = compute("dst[i] = src[i] * src[i + 1u] + uint(a / 4);", job);
    EXPECT_EQ(advice(signed_division), "own_a_block 6.75;needs_assume 3;");
    EXPECT_NE(signed_division.advice.back().message.find("ASSUME(a >= 0 && a < 65536)"), std::string::npos);

    const std::string head =
        "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : require\nlayout(binding = 0) buffer B "
        "{ uint w[]; };\n";
    EXPECT_EQ(advice(profile_of(
                  head + "layout(local_size_x = 8) in; void main() { w[gl_GlobalInvocationID.x] = 1u; }",
                  "a.comp")),
              "partial_subgroup 15;");
    EXPECT_EQ(advice(profile_of(
                  head + "layout(local_size_x = 64) in; void main() { uint sum = subgroupAdd(w[0]);"
                         "if (gl_LocalInvocationIndex % 32u == 0u) w[1u + gl_GlobalInvocationID.x] = sum; }",
                  "a.comp")),
              "fixed_subgroup_size 0;");
}

}  // namespace
}  // namespace whittle::cost
