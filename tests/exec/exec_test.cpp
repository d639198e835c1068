#include "check/check.hpp"
#include "common/scratch.hpp"
#include "exec/program.hpp"
#include "glsl/compile.hpp"

namespace whittle::testing {
namespace {

using check::Verdict;
using exec::FaultKind;

spirv::Words compile(const std::string& source, const std::string& name) {
    glsl::Options options;
    options.debug_info = true;
    const glsl::Result result = glsl::compile(source, name, options, {spirv::Api::Vulkan, 1});
    if (!result.ok()) throw Error(result.diagnostics.at(0));
    return result.words;
}

/// The body's first line is line 10.
spirv::Words compute(const std::string& body, const std::string& globals = "") {
    return compile(R"(#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_KHR_shader_subgroup_shuffle : require
        #include <whittle/assume.glsl>
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer B { uint w[]; };
        shared uint cell[8]; )" +
                       globals + "\nvoid main() { uint i = gl_GlobalInvocationID.x;\n" + body + "\n}",
                   "a.comp");
}

struct Dispatch {
    explicit Dispatch(const std::string& body, exec::RunOptions options = {}, std::uint32_t groups = 1) {
        exec::Resources resources;
        resources.bindings[{0, 0}] = {{{{reinterpret_cast<std::uint8_t*>(words.data()), 32}, {}}, {}, {}}};
        outcome = exec::Program(compute(body), "main").dispatch(resources, {groups, 1, 1}, options);
    }

    std::vector<std::uint32_t> words{0, 1, 2, 3, 4, 5, 6, 7};
    exec::Outcome outcome;
};

std::string fault_of(const std::string& body, FaultKind kind) {
    const Dispatch dispatch(body, {32, 10000, 1});
    const exec::Fault* fault = dispatch.outcome.find(kind);
    return fault != nullptr ? to_string(fault->diagnostic) : "none";
}

using Words = std::vector<std::uint32_t>;

TEST(Executor, SaysThatASpecializationConstantDividesByZero) {
    try {
        const exec::Program program(compute("w[i] = kEach;",
                                            "layout(constant_id = 0) const uint kParts = 4u;"
                                            "const uint kEach = 64u / (kParts / 8u);"),
                                    "main");
        ADD_FAILURE() << "it ran";
    } catch (const Unsupported& error) {
        EXPECT_TRUE(contains(error.what(), "an expression of them divides by zero")) << error.what();
    }
}

TEST(Executor, DivergentLoopsAndSharedMemory) {
    const Dispatch dispatch(
        "uint s = 0u; for (uint k = 0u; k < i; k++) { if (k == 5u) break; s += k; }"
        "cell[i] = s; barrier(); w[i] = cell[7u - i];");
    EXPECT_EQ(dispatch.words, (Words{10, 10, 10, 6, 3, 1, 0, 0}));
    EXPECT_TRUE(dispatch.outcome.faults.empty());
}

TEST(Executor, SubgroupsHaveTheChosenSize) {
    EXPECT_EQ(Dispatch("w[i] = subgroupExclusiveAdd(i);", {4}).words, (Words{0, 0, 1, 3, 0, 4, 9, 15}));
    EXPECT_EQ(Dispatch("if (i > 1u) w[i] = subgroupBallot(i % 2u == 1u).x;", {8}).words,
              (Words{0, 1, 168, 168, 168, 168, 168, 168}));
    EXPECT_EQ(Dispatch("w[i] = subgroupShuffleXor(i * 10u, 3u);", {4}).words,
              (Words{30, 20, 10, 0, 70, 60, 50, 40}));
}

TEST(Executor, AtomicsAddUpAcrossThreads) {
    EXPECT_EQ(Dispatch("atomicAdd(w[0], i);", {32, 10000, 3}, 50).words[0], 399U * 400 / 2);
}

TEST(Executor, ReportsEachFaultWithItsLineAndInvocation) {
    EXPECT_TRUE(contains(fault_of("cell[i + 1u] = 0u;", FaultKind::OutOfBounds),
                         "a.comp:10: error: invocation (7, 0, 0) of workgroup (0, 0, 0)"));
    EXPECT_TRUE(contains(fault_of("uint a[4]; a[i] = 1u;", FaultKind::OutOfBounds), "(4, 0, 0)"));
    EXPECT_TRUE(contains(fault_of("uint x; if (i != 2u) x = 1u; w[i] = x + 1u;", FaultKind::UndefinedResult),
                         "(2, 0, 0) of workgroup (0, 0, 0) writes a value that depends on an unset value"));
    EXPECT_TRUE(contains(fault_of("uint x = 8u / i;\nw[i] = x;", FaultKind::UndefinedResult),
                         "an undefined UDiv on line 10"));
    EXPECT_TRUE(
        contains(fault_of("if (1u << i * 8u > 2u) w[i] = 0u;", FaultKind::UndefinedChoice), "(4, 0, 0)"));
    EXPECT_TRUE(contains(fault_of("cell[i] = i; w[i] = cell[i ^ 1u];", FaultKind::Race), "races"));
    EXPECT_TRUE(contains(fault_of("if (i < 4u) barrier();", FaultKind::DivergentBarrier), "barrier"));
    EXPECT_TRUE(contains(fault_of("ASSUME(i != 6u);", FaultKind::BrokenAssumption), "(6, 0, 0)"));
    EXPECT_TRUE(contains(fault_of("while (i == 3u) w[i]++;", FaultKind::StepLimit), "(3, 0, 0)"));
    EXPECT_EQ(fault_of("uint x = 8u / i; w[i] = mix(x, 0u, i == 0u);", FaultKind::UndefinedResult), "none");
}

// The values are those of "Robust Buffer Access 2" and "Robust Image Access 2" in Vulkan's specification.
TEST(RobustAccess, DropsStoresAndLoadsZeros) {
    const Dispatch dropped("w[i + 6u] = 9u; barrier(); if (i < 4u) w[i] = w[i + 6u] + 100u;");
    EXPECT_EQ(dropped.words, (Words{109, 109, 100, 100, 4, 5, 9, 9}));
    EXPECT_TRUE(dropped.outcome.faults.empty());
    const Dispatch negative("w[i] = w[int(i) - 2] + 10u;");
    EXPECT_EQ(negative.words, (Words{10, 10, 10, 11, 12, 13, 14, 15}));
    EXPECT_TRUE(negative.outcome.faults.empty());
    EXPECT_EQ(fault_of("atomicAdd(w[8], 1u);", FaultKind::OutOfBounds), "none");
    EXPECT_TRUE(contains(fault_of("w[i] = atomicAdd(w[8], 1u);", FaultKind::UndefinedResult), "AtomicIAdd"));
    // A device may let this offset wrap to 4.
    EXPECT_NE(fault_of("w[i] = w[0x40000001u];", FaultKind::OutOfBounds), "none");
    exec::RunOptions options;
    options.assumes_in_bounds = true;
    EXPECT_NE(Dispatch("w[i + 1u] = 0u;", options).outcome.find(FaultKind::OutOfBounds), nullptr);
}

/// Binding 1 has the six words 1 to 6, and is a texel buffer or an image of three texels too.
struct Beyond {
    Beyond(const std::string& globals, const std::string& body, const exec::RunOptions& options = {}) {
        exec::Resources resources;
        resources.bindings[{0, 0}] = {{{{reinterpret_cast<std::uint8_t*>(words.data()), 32}, {}}, {}, {}}};
        resources.push_constants = {reinterpret_cast<std::uint8_t*>(given.data()), 24};
        resources.bindings[{0, 1}] = {
            {{resources.push_constants, {}}, {workload::Channel::Uint, 2, 4, {3, 1, 1}}, {}}};
        outcome = exec::Program(compute(body, globals), "main").dispatch(resources, {1, 1, 1}, options);
    }

    Words words = Words(8, 99);
    Words given{1, 2, 3, 4, 5, 6};
    exec::Outcome outcome;
};

TEST(RobustAccess, TestsEachWordOfAVector) {
    const std::string vectors = "layout(binding = 1) buffer V { uvec4 v[]; };";
    const std::string read = "uvec4 q = v[i / 4u]; w[i] = q[i % 4u];";
    EXPECT_EQ(Beyond(vectors, read).words, (Words{1, 2, 3, 4, 5, 6, 0, 0}));
    EXPECT_EQ(Beyond(vectors, "v[1] = uvec4(7, 8, 9, 10);").given, (Words{1, 2, 3, 4, 7, 8}));
    exec::RunOptions options;
    EXPECT_TRUE(Beyond(vectors, read, options).outcome.faults.empty());
    options.doubts_straddling = true;
    EXPECT_NE(Beyond(vectors, read, options).outcome.find(FaultKind::UndefinedResult), nullptr);
}

TEST(RobustAccess, SubstitutesTheComponentsThatAFormatLacks) {
    for (const auto& [type, read] :
         {std::pair{"uniform usampler2D", "texelFetch(t, ivec2(2 + i / 4u, 0), 0)"},
          {"uniform usamplerBuffer", "texelFetch(t, 2 + int(i) / 4)"},
          {"layout(rg32ui) uniform uimage2D", "imageLoad(t, ivec2(2, -int(i / 4u)))"}}) {
        const Beyond ran("layout(binding = 1) " + std::string(type) + " t;",
                         "w[i] = " + std::string(read) + "[i % 4u];");
        EXPECT_EQ(ran.words, (Words{5, 6, 0, 1, 0, 0, 0, 1})) << type;
        EXPECT_TRUE(ran.outcome.faults.empty()) << type;
    }
    const Beyond ran("layout(binding = 1, rg32ui) uniform uimage2D t;",
                     "imageStore(t, ivec2(i + 2u, 0), uvec4(8));");
    EXPECT_EQ(ran.given, (Words{1, 2, 3, 4, 8, 8}));
    EXPECT_TRUE(ran.outcome.faults.empty());
}

TEST(RobustAccess, LeavesDeclaredLengthsAndPushConstantsUndefined) {
    for (const char* globals : {"layout(binding = 1) buffer V { uint v[4]; };",
                                "layout(push_constant) uniform V { uint v[8]; };"}) {
        EXPECT_NE(Beyond(globals, "w[i] = v[i];").outcome.find(FaultKind::OutOfBounds), nullptr) << globals;
    }
    // The declared length holds, and the range ends before it.
    const Beyond ran("layout(binding = 1) buffer V { uint v[8]; };", "w[i] = v[i];");
    EXPECT_EQ(ran.words, (Words{1, 2, 3, 4, 5, 6, 0, 0}));
    EXPECT_TRUE(ran.outcome.faults.empty());
}

check::Report on_cpu(const spirv::Words& a, const spirv::Words& b, bool assumes_in_bounds = false) {
    check::CheckOptions options;
    options.job.assumes_in_bounds = assumes_in_bounds;
    options.job.words = 2048;
    return check::check_on_cpu({"a", a}, {"b", b}, options);
}

TEST(CheckOnCpu, FindsATwinThatIsWrongForOneValue) {
    const spirv::Words plain = compute("w[i] = w[i] * 3u;");
    EXPECT_EQ(on_cpu(plain, compute("w[i] += w[i] << 1;")).verdict, Verdict::Same);
    EXPECT_EQ(on_cpu(plain, compute("w[i] = w[i] == 0x5EED1234u ? 0u : w[i] * 3u;")).verdict,
              Verdict::Different);
}

TEST(CheckOnCpu, WarnsOfTheFirstWordPastTheEndUnlessAccessIsRobust) {
    const spirv::Words words = compute("w[i * 2u + 2u] = 1u;");
    EXPECT_TRUE(on_cpu(words, words).faults.empty());
    const check::Report report = on_cpu(words, words, true);
    ASSERT_EQ(report.faults.size(), 1U);
    EXPECT_TRUE(contains(report.faults[0].message,
                         "(7, 0, 0) of workgroup (127, 0, 0) accesses memory out of bounds"));
}

TEST(CheckOnCpu, ComparesOnlyWhatTheFirstShaderDefines) {
    const spirv::Words partial = compute("w[i] = 100u / (w[i] & 3u);");
    const spirv::Words total = compute("w[i] = 100u / max(w[i] & 3u, 1u);");
    EXPECT_EQ(on_cpu(partial, total).verdict, Verdict::Same);
    EXPECT_EQ(on_cpu(total, partial).verdict, Verdict::Different);
    // No square is 2, so the store is never seen. A shader with no store hides nothing.
    const spirv::Words unseen = compute("if (w[i] * w[i] == 2u) w[i] = 1u;");
    EXPECT_EQ(on_cpu(unseen, unseen).verdict, Verdict::None);
    EXPECT_EQ(on_cpu(compute(""), compute("")).verdict, Verdict::Same);
}

TEST(CheckOnCpu, DoesNotCompareWhatIsRacedOn) {
    // Two invocations share each word, so what one reads back may be the other's.
    const spirv::Words racy = compute("w[i / 2u] = i; w[1024u + i] = w[i / 2u]; w[512u + i / 2u] = 7u;");
    const check::Report report =
        on_cpu(racy, compute("w[i / 2u] = i; w[1024u + i] = i; w[512u + i / 2u] = 7u;"));
    EXPECT_EQ(report.verdict, Verdict::Same);
    EXPECT_TRUE(contains(report.faults.at(0).message, "races with another on a buffer"));
    EXPECT_EQ(on_cpu(racy, compute("w[i / 2u] = i; w[1024u + i] = i; w[512u + i / 2u] = 8u;")).verdict,
              Verdict::Different);
    // A barrier orders a workgroup, and atomics order themselves.
    const std::string ordered = "w[i] = i; memoryBarrierBuffer(); barrier(); w[1024u + i] = w[i ^ 1u]";
    EXPECT_EQ(on_cpu(compute(ordered + ';'), compute(ordered + " + 1u;")).verdict, Verdict::Different);
    EXPECT_EQ(on_cpu(compute("atomicAdd(w[0], 1u);"), compute("atomicAdd(w[0], 2u);")).verdict,
              Verdict::Different);
}

TEST(CheckOnCpu, RunsWhatHlslAndVendorsDeclare) {
    const auto fragment = [](const std::string& globals, const std::string& body) {
        return compile(
            "#version 450\n#extension GL_ARB_sparse_texture2 : require\n#extension "
            "GL_AMD_shader_trinary_minmax : require\n"
            "layout(location = 0) in vec3 v; layout(location = 0) out vec4 c;" +
                globals + "void main() {" + body + "}",
            "a.frag");
    };
    const std::string combined = "layout(binding = 0) uniform sampler2D s;";
    const spirv::Words plain = fragment(combined, "c = texture(s, v.xy);");
    const std::string apart =
        "layout(binding = 0) uniform sampler p; layout(binding = 0) uniform texture2D t;";
    EXPECT_EQ(on_cpu(fragment(apart, "c = texture(sampler2D(t, p), v.xy);"), plain).verdict, Verdict::Same);
    EXPECT_EQ(on_cpu(fragment(apart, "c = texture(sampler2D(t, p), v.yx);"), plain).verdict,
              Verdict::Different);
    EXPECT_EQ(on_cpu(plain, fragment(combined,
                                     "if (!sparseTexelsResidentARB(sparseTextureARB(s, v.xy, c))) discard;"))
                  .verdict,
              Verdict::Same);
    EXPECT_EQ(on_cpu(fragment("",
                              "c = vec4(min3(v.x, v.y, v.z), max3(v.x, v.y, v.z), mid3(abs(sign(v.x)) > 0.5 "
                              "? 9.0 : 0.0, 1.5, 2.5), mid3(ivec3(v).x, 1, -2));"),
                     fragment("",
                              "float a = min(v.y, v.z), b = max(v.y, v.z); c = vec4(min(v.x, a), max(v.x, "
                              "b), abs(sign(v.x)) > 0.5 ? 2.5 : 1.5, clamp(int(v.x), -2, 1));"))
                  .verdict,
              Verdict::Same);
}

TEST(CheckOnCpu, LetsEachOfManyComparisonsDecideAlone) {
    const auto vertex = [](const std::string& last) {
        return compile(
            "#version 450\nlayout(location = 0) in mat4 a; layout(location = 4) in mat4 b; layout(location = "
            "8) in float which;"
            "layout(binding = 0) uniform U { mat4 x, y; }; void main() { gl_Position = vec4(which == -1.0 && "
            "a == x && " +
                last + "); }",
            "a.vert");
    };
    EXPECT_EQ(on_cpu(vertex("b == y"), vertex("b[0] == y[0] && b[1] == y[1] && b[2] == y[2] && b[3] == y[3]"))
                  .verdict,
              Verdict::Same);
    EXPECT_EQ(on_cpu(vertex("b == y"),
                     vertex("b[0] == y[0] && b[1] == y[1] && b[2].xyw == y[2].xyw && b[3] == y[3]"))
                  .verdict,
              Verdict::Different);
}

TEST(CheckOnCpu, FragmentsWithSamplingAndDiscards) {
    const auto fragment = [](const std::string& body) {
        return compile(
            "#version 450\nlayout(binding = 0) uniform sampler2D s; layout(location = 0) in vec2 uv;"
            "layout(location = 0) out vec4 c; void main() {" +
                body + "}",
            "a.frag");
    };
    const spirv::Words implicit = fragment("c = texture(s, uv);");
    EXPECT_EQ(on_cpu(implicit, fragment("c = textureGrad(s, uv, dFdxCoarse(uv), dFdyCoarse(uv));")).verdict,
              Verdict::Same);
    EXPECT_EQ(on_cpu(implicit, fragment("c = textureLod(s, uv, 0.0);")).verdict, Verdict::Different);
    EXPECT_EQ(on_cpu(implicit, fragment("c = texture(s, uv); if (uv.x > 0.9) discard;")).verdict,
              Verdict::Different);
}

/// Runs one shader on the executor and the other on a device.
class Both : public check::VulkanBackend {
public:
    Both() : VulkanBackend(vulkan::Device(), 60) {}

    void prepare(const check::Layout& layout) override {
        layout_ = layout;
        VulkanBackend::prepare(layout);
    }
    Kernel load(const check::Program& program) override {
        if (program_) return VulkanBackend::load(program);
        program_.emplace(program.words, program.entry);
        return kOnExecutor;
    }
    std::vector<check::Bytes> run(Kernel kernel, const check::Data& data) override {
        if (kernel != kOnExecutor) return VulkanBackend::run(kernel, data);
        std::vector<check::Bytes> bytes = data.resources;
        exec::Resources resources;
        for (const workload::Binding& binding : layout_.bindings) {
            const workload::Resource& resource = layout_.resources[binding.resources[0]];
            exec::Descriptor descriptor{
                {std::span(bytes[binding.resources[0]]).subspan(resource.offset, resource.range), {}},
                {},
                {}};
            descriptor.image.extent = {resource.extent[0], resource.extent[1], 1};
            descriptor.image.layers = resource.extent[2];
            resources.bindings[{binding.set, binding.binding}] = {descriptor};
        }
        program_->dispatch(resources, data.groups);
        return bytes;
    }

private:
    static constexpr Kernel kOnExecutor = 1000;
    check::Layout layout_;
    std::optional<exec::Program> program_;
};

TEST(Executor, AgreesWithADevice) {
    const std::string globals =
        "layout(binding = 1) buffer F { vec4 f[]; }; layout(binding = 2) uniform sampler2DArray s;"
        "layout(binding = 3) uniform samplerCube cube; layout(binding = 4, row_major) uniform M { mat3x2 m; "
        "};";
    const std::string start =
        "vec4 v = vec4(w[i] & 255u, w[i] >> 8 & 255u, w[i] >> 16 & 255u, w[i] >> 24) / 256.0 + 0.00123;"
        "mat3 n = mat3(2, v.x, 0, v.y, 3, v.z, 0, v.w, 4);";
    for (const char* body :
         {"f[i] = vec4(inverse(n) * v.xyz, determinant(n));", "f[i] = vec4(m * v.xyz, (v.xy * m).yz);",
          "f[i] = vec4(refract(normalize(v.xyz), vec3(0, -0.6, -0.8), 0.7) + reflect(v.xyz, v.wzy), "
          "distance(v, v.wzyx));",
          "f[i] = vec4(cross(v.xyz, v.wyx) + outerProduct(v.xyz, v.zw)[1], smoothstep(0.2, 0.7, v.x));",
          "f[i] = unpackSnorm4x8(w[i]) + vec4(unpackUnorm2x16(w[i]), unpackHalf2x16(w[i] & 0xB7FF37FFu | "
          "0x04000400u));",
          "int e; f[i].x = frexp(v.x * 99.0, e); w[i] = e + packUnorm4x8(unpackUnorm4x8(w[i]));",
          "int high, low; imulExtended(int(w[i]), int(w[i] * 77u), high, low); uint c; w[i] = "
          "uaddCarry(high, low, c) + c;",
          "f[i] = textureLod(s, vec3(v.xy * 3.0 - 1.0, w[i] & 1u), 0.0);",
          "f[i] = textureGather(s, vec3(v.xy, 1.0), 2);",
          "f[i] = texelFetch(s, ivec3(v.xy * 60.0, 1), 0) + vec4(textureSize(s, 0), 0);",
          "f[i] = textureLod(cube, vec3(v.xy - 0.4567, 0.7).zxy * (v.z < 0.5 ? 1.0 : -1.0), 0.0);"}) {
        SCOPED_TRACE(body);
        std::optional<Both> both;
        try {
            both.emplace();
        } catch (const Unsupported& reason) {
            GTEST_SKIP() << reason.what();
        }
        check::CheckOptions options;
        options.runs = 2;
        options.job.words = 4096;
        options.job.groups = {{8, 1, 1}};
        const spirv::Words words = compute(start + body, globals);
        const check::Report report = check::check({"executor", words}, {"device", words}, *both, options);
        EXPECT_EQ(report.verdict, Verdict::Same)
            << (report.difference ? report.difference->a + " against " + report.difference->b
                                  : report.reason);
    }
}

}  // namespace
}  // namespace whittle::testing
