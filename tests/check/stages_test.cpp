// The stages, resources and instructions of real programs: each is the same as a twin, and differs from a
// slip.
#include "check/check.hpp"
#include "common/scratch.hpp"
#include "glsl/compile.hpp"

namespace whittle::check {
namespace {

using testing::contains;

struct Example {
    const char* name;    // with the stage's extension
    std::string source;  // `@` stands for one of the next three
    const char* first;
    const char* twin;
    const char* slip;
    const char* where;  // a part of the difference's resource or member
};

const std::string kRays = R"(#extension GL_EXT_ray_tracing : require
    layout(binding = 0) uniform accelerationStructureEXT scene;
    layout(binding = 2) uniform accelerationStructureEXT other;
    layout(binding = 1) buffer Out { vec4 o[]; };
)";
const std::string kMesh = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 4) in;\n";
const std::string kAddresses = R"(#extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    layout(local_size_x = 8) in;
    layout(buffer_reference) buffer Node;
    layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint w[]; };
    layout(push_constant) uniform Push { Node list; Words to; uvec2 from; };
)";

const std::vector<Example> kCases{
    {"vertices.geom",
     R"(layout(triangles, invocations = 2) in; layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in float a[]; layout(location = 1) in float b[]; layout(location = 0) out float c;
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; c = @; EmitVertex(); } })",
     "a[1] + gl_InvocationID", "gl_InvocationID + a[1]", "b[0] + gl_InvocationID", "call 1 (OpEmitVertex)"},
    {"instances.geom",
     R"(layout(points, invocations = 3) in; layout(points, max_vertices = 1) out;
        void main() { gl_Position = vec4(1); if (@) EmitVertex(); })",
     "gl_InvocationID < 2", "gl_InvocationID != 2", "true", "call 1"},
    {"positions.geom",
     R"(layout(lines) in; layout(points, max_vertices = 1) out;
        void main() { gl_Position = gl_in[@].gl_Position; EmitVertex(); })",
     "0", "1 - 1", "1", "gl_Position"},
    {"patch.tesc",
     R"(layout(vertices = 3) out; layout(location = 0) in float a[]; layout(location = 0) out float b[];
        void main() { b[gl_InvocationID] = a[gl_InvocationID]; barrier();
                      if (gl_InvocationID == 0) gl_TessLevelOuter[0] = @; })",
     "b[2]", "a[2]", "a[1]", "TessLevelOuter"},
    {"domain.tese",
     R"(layout(triangles) in; layout(location = 0) patch in float p;
        void main() { gl_Position = gl_in[1].gl_Position * gl_TessCoord.x + @; })",
     "p", "-(-p)", "gl_TessLevelInner[0]", "gl_Position"},
    {"launch.task", kMesh + R"(taskPayloadSharedEXT uint ids[4];
        void main() { ids[gl_LocalInvocationIndex] = gl_GlobalInvocationID.x; EmitMeshTasksEXT(@, 1, 1); })",
     "gl_WorkGroupID.x * 2", "gl_WorkGroupID.x << 1", "gl_WorkGroupID.x", "OpEmitMeshTasksEXT"},
    {"payload.task", kMesh + R"(taskPayloadSharedEXT uint ids[4];
        void main() { ids[gl_LocalInvocationIndex] = @; EmitMeshTasksEXT(1, 1, 1); })",
     "gl_GlobalInvocationID.x", "gl_WorkGroupID.x * 4 + gl_LocalInvocationIndex", "gl_LocalInvocationIndex",
     "payload[0]"},
    {"lines.mesh",
     kMesh + R"(layout(lines, max_vertices = 4, max_primitives = 4) out; taskPayloadSharedEXT float xs[4];
        void main() { uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(4, 4);
                      gl_MeshVerticesEXT[i].gl_Position = vec4(xs[i]);
                      gl_PrimitiveLineIndicesEXT[i] = uvec2(i, @); })",
     "(i + 1) % 4", "(i + 1) & 3", "min(i + 1, 3)", "gl_PrimitiveLineIndicesEXT[3].y"},
    {"ray.rgen", kRays + R"(layout(location = 0) rayPayloadEXT vec4 p;
        void main() { p = vec4(0); traceRayEXT(@, 0, 255, 0, 0, 0, vec3(gl_LaunchIDEXT), 0, vec3(1), 9, 0);
                      o[gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x] = p; })",
     "scene", "(scene)", "other", "OpTraceRayKHR"},
    {"answer.rgen", kRays + R"(layout(location = 0) rayPayloadEXT vec4 p;
        void main() { p = vec4(0); vec4 old = p; traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);
                      o[gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x] = @; })",
     "p", "p.xyzw", "old", "o[0]"},
    {"hit.rchit", kRays + R"(layout(location = 0) rayPayloadInEXT vec2 p; hitAttributeEXT vec2 uv;
        layout(shaderRecordEXT) buffer Record { float tint, shade; };
        void main() { p.x += uv.y * @; })",
     "tint", "tint * 1.0", "shade", "payload[0]"},
    {"alpha.rahit", kRays + "hitAttributeEXT vec2 uv; void main() { if (@) ignoreIntersectionEXT; }",
     "uv.x < 0.5", "0.5 > uv.x", "uv.y < 0.5", "call 1"},
    {"sphere.rint",
     kRays + "hitAttributeEXT float n; void main() { n = @; reportIntersectionEXT(gl_RayTminEXT, 0); }",
     "gl_RayTmaxEXT", "gl_RayTmaxEXT * 1.0", "gl_RayTminEXT", "hit attribute"},
    {"query.comp",
     R"(#extension GL_EXT_ray_query : require
        layout(local_size_x = 8) in;
        layout(binding = 0) uniform accelerationStructureEXT scene; layout(binding = 1) buffer Out { float o[]; };
        void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 255, vec3(0), 0, vec3(1), 9);
                      float before = rayQueryGetIntersectionTEXT(q, true);
                      while (rayQueryProceedEXT(q)) rayQueryConfirmIntersectionEXT(q);
                      float after = rayQueryGetIntersectionTEXT(q, true);
                      o[gl_GlobalInvocationID.x] = @; })",
     "after", "rayQueryGetIntersectionTEXT(q, true)", "before", "o["},
    {"interlock.frag",
     R"(#extension GL_ARB_fragment_shader_interlock : require
        layout(pixel_interlock_ordered) in; layout(binding = 0) coherent buffer B { uint w; };
        void main() { @ })",
     "beginInvocationInterlockARB(); w = 3; endInvocationInterlockARB();",
     "beginInvocationInterlockARB(); w = 2 + 1; endInvocationInterlockARB();", "w = 3;", "call 1"},
    {"offset.frag",
     "layout(location = 0) in float a; layout(location = 0) out float o; void main() { o = "
     "interpolateAtOffset(a, @); }",
     "vec2(0.25, 0)", "vec2(0, 0.25).yx", "vec2(0, 0.25)", "location 0"},
    {"heap.comp",
     R"(#extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 3) uniform texture2D flat_ones[]; layout(binding = 3) uniform texture3D deep_ones[];
        layout(binding = 3, r32f) uniform imageBuffer targets[]; layout(push_constant) uniform P { uint base; };
        void main() { vec4 t = texelFetch(flat_ones[base + 100], ivec2(1), 0) + texelFetch(deep_ones[@], ivec3(1), 0);
                      imageStore(targets[base + 1000], int(gl_GlobalInvocationID.x), t); })",
     "base + 7", "7 + base", "base + 8", "targets"},
    {"list.comp", kAddresses + R"(void main() { uint sum = 0;
        for (Node n = list; uvec2(n) != uvec2(0); n = n.next) sum = @;
        to.w[gl_GlobalInvocationID.x] = sum; })",
     "sum * 3 + n.value", "n.value + sum + sum + sum", "sum * 2 + n.value", "Words at 0x"},
    {"numbers.comp",
     kAddresses + "void main() { uint i = gl_GlobalInvocationID.x; to.w[i] = Words(from).w[@]; }", "i * 2",
     "i + i", "i", "w[1]"},
    {"rows.comp",
     "layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint w[]; };"
     "void main() { w[gl_GlobalInvocationID.y * 1024 + gl_GlobalInvocationID.x] = @; }",
     "gl_WorkGroupID.y + 1", "gl_GlobalInvocationID.y + 1", "1", "w[1024]"},
    {"size.comp",
     R"(layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint kSize = 8; shared uint s[kSize];
        layout(binding = 0) buffer B { uint w[]; };
        void main() { s[gl_LocalInvocationIndex] = gl_LocalInvocationIndex; barrier(); w[gl_WorkGroupID.x] = s[@]; })",
     "kSize - 1", "7", "6", "w[0]"},
    {"blocks.comp",
     R"(layout(local_size_x = 8) in; layout(binding = 0) readonly buffer A { uint a[]; };
        layout(binding = 1) writeonly buffer B { uint w[]; }; layout(push_constant) uniform P { uint columns; };
        void main() { for (uint k = 0; k < columns / 1024; k++) w[gl_GlobalInvocationID.x] = @; })",
     "a[k] * 2", "a[k] << 1", "a[k]", "w["},
};

Shader with(const Example& one, const std::string& text) {
    std::string source = "#version 460\n" + one.source;
    source.replace(source.find('@'), 1, text);
    const glsl::Result result = glsl::compile(source, one.name, {}, {spirv::Api::Vulkan, 2});
    if (!result.ok()) throw Error(result.diagnostics.at(0));
    return {one.name, result.words};
}

CheckOptions brief() {
    CheckOptions options;
    options.job.words = 4096;
    options.runs = 8;
    options.shrinks = false;
    return options;
}

class RealPrograms : public ::testing::TestWithParam<Example> {};

TEST_P(RealPrograms, AreToldFromASlip) {
    const Example& one = GetParam();
    const Shader first = with(one, one.first);
    for (const Shader& twin : {with(one, one.twin), Shader{"its build", optimize(first.words).words}}) {
        const Report report = check_on_cpu(first, twin, brief());
        EXPECT_EQ(report.verdict, Verdict::Same)
            << report.reason << report.difference.value_or(Difference{}).member;
        EXPECT_GT(report.runs_that_wrote, 0U);
    }
    const Difference difference =
        check_on_cpu(first, with(one, one.slip), brief()).difference.value_or(Difference{});
    EXPECT_TRUE(contains(difference.resource + ' ' + difference.member, one.where));
}

INSTANTIATE_TEST_SUITE_P(Check, RealPrograms, ::testing::ValuesIn(kCases), [](const auto& each) {
    std::string name = each.param.name;
    std::ranges::replace(name, '.', '_');
    return name;
});

Report compare_forms(const char* name, const std::string& source, const char* first, const char* second) {
    const Example example{name, source, "", "", "", ""};
    return check_on_cpu(with(example, first), with(example, second), brief());
}

TEST(Stages, AgreeOnTheirPrimitivesButNotOnHowTheyMakeThem) {
    const std::string body = "void main() { gl_Position = vec4(1); EmitVertex(); ";
    EXPECT_THROW(compare_forms("a.geom", "layout(points) in; layout(@, max_vertices = 3) out;" + body + '}',
                               "points", "line_strip"),
                 Error);
    EXPECT_EQ(
        compare_forms("a.geom", "layout(points) in; layout(points, max_vertices = 1) out;" + body + "@ }",
                      "EndPrimitive();", "")
            .verdict,
        Verdict::Same);
    EXPECT_EQ(compare_forms("a.task",
                            "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = @) in; void "
                            "main() { EmitMeshTasksEXT(2, 1, 1); }",
                            "1", "4")
                  .verdict,
              Verdict::Same);
}

TEST(GroupSizes, KeepEachShadersOwnDefault) {
    EXPECT_EQ(compare_forms("a.comp",
                            R"(layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint kSize = @;
        layout(binding = 0) buffer B { uint w; }; void main() { w = kSize; })",
                            "64", "32")
                  .verdict,
              Verdict::Different);
}

TEST(AliasedBindings, ADifferenceNamesTheBindingAsDeclared) {
    const Example& heap = *std::ranges::find(kCases, std::string("heap.comp"), &Example::name);
    EXPECT_EQ(check_on_cpu(with(heap, heap.first), with(heap, heap.slip), brief())
                  .difference.value_or(Difference{})
                  .slot,
              (Slot{0, 3}));
}

TEST(EntryPoints, EachIsChecked) {
    const testing::Scratch files;
    const auto module = [&](const std::string& name, int first, int second) {
        files.write(name, R"(OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %one "main" %a
            OpEntryPoint Fragment %two "main" %b
            OpEntryPoint Fragment %three "other" %b
            OpExecutionMode %two OriginUpperLeft
            OpExecutionMode %three OriginUpperLeft
            OpDecorate %a Location 0
            OpDecorate %b Location 0
            %void = OpTypeVoid
            %f = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %pointer = OpTypePointer Output %uint
            %a = OpVariable %pointer Output
            %b = OpVariable %pointer Output
            %x = OpConstant %uint )" +
                              std::to_string(first) + "\n%y = OpConstant %uint " + std::to_string(second) +
                              R"(
            %z = OpConstant %uint 9
            %one = OpFunction %void None %f
            %1 = OpLabel
            OpStore %a %z
            OpReturn
            OpFunctionEnd
            %two = OpFunction %void None %f
            %2 = OpLabel
            OpStore %b %x
            OpReturn
            OpFunctionEnd
            %three = OpFunction %void None %f
            %3 = OpLabel
            OpStore %b %y
            OpReturn
            OpFunctionEnd)");
    };
    module("a.spvasm", 1, 2);
    module("b.spvasm", 1, 3);
    module("c.spvasm", 4, 2);
    EXPECT_TRUE(contains(files.whittle("check a.spvasm --runs 2").out, "same in 6 runs"));
    EXPECT_TRUE(contains(files.whittle("check a.spvasm b.spvasm").err, "of entry point other"));
    EXPECT_EQ(files.whittle("check a.spvasm b.spvasm --entry main").status, 0);
    EXPECT_EQ(files.whittle("check a.spvasm c.spvasm --entry main").status, 1);
    EXPECT_EQ(files.whittle("run a.spvasm.repro.amber").status, 1);
}

}  // namespace
}  // namespace whittle::check
