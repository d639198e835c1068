// Every pipeline here is linked, validated, matched again, and drawn before and after. The expected
// interfaces follow from the Vulkan specification's four components to a location.
#include <whittle/link.h>

#include "check/pipeline.hpp"
#include "check/random.hpp"
#include "check/report.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "glsl/compile.hpp"
#include "random_pipeline.hpp"
#include "spirv/text.hpp"
#include "spirv/validate.hpp"

#include <cstdlib>

namespace whittle::testing {
namespace {

const spirv::Target kTarget{spirv::Api::Vulkan, 2};

std::vector<check::Shader> compile(const Sources& sources) {
    std::vector<check::Shader> shaders;
    for (const auto& [stage, text] : sources) {
        const std::string source = text.starts_with("#version") ? text : "#version 450\n" + text;
        glsl::Result result = glsl::compile(source, "a." + stage, {}, kTarget);
        if (!result.ok()) throw std::runtime_error(to_string(result.diagnostics.at(0)) + '\n' + source);
        shaders.push_back({"a." + stage, std::move(result.words)});
    }
    return shaders;
}

LinkResult link(const std::vector<check::Shader>& shaders, const LinkOptions& options) {
    std::vector<LinkStage> stages;
    stages.reserve(shaders.size());
    for (const check::Shader& shader : shaders) stages.push_back({shader.words, shader.name});
    return link_pipeline(stages, options);
}

std::string messages(const LinkResult& result) {
    std::string text;
    for (const Diagnostic& diagnostic : result.diagnostics) text += to_string(diagnostic) + '\n';
    return text;
}

struct Linked {
    explicit Linked(const Sources& sources, LinkOptions options = {}) : both{compile(sources), {}, options} {
        options.optimize.explain = true;
        result = link(both.a, options);
        notes = messages(result);
        if (result.outcome != Outcome::Optimized) throw std::runtime_error(notes);
        for (std::size_t i = 0; i < sources.size(); ++i) {
            const spirv::Validation validation = spirv::validate(result.modules[i], kTarget);
            // An old validator refuses a component on an array of arrays, in the source too.
            if (!validation.valid() && spirv::validate(both.a[i].words, kTarget).valid())
                throw std::runtime_error(validation.message);
            both.b.push_back({both.a[i].name, result.modules[i]});
        }
        const LinkResult matched = link(both.b, {{Level::None}});
        EXPECT_EQ(messages(matched), "");
        EXPECT_EQ(matched.locations_before, result.locations_after);
        EXPECT_LE(result.locations_after, result.locations_before);
        if (sources.size() == 2 && sources[0].first == "vert") expect_same(nullptr);
    }

    void expect_same(check::VulkanBackend* device) const {
        check::CheckOptions options;
        options.runs = 2;
        // A device need not keep the sign of a zero.
        options.tolerance = both.state.optimize.fast_math ? 1e-3 : device != nullptr ? 1e-30 : 0;
        // It may round a relaxed value to half precision wherever it likes.
        if (device != nullptr && has(both.a.size() - 1, "RelaxedPrecision")) options.tolerance = 1e-2;
        const check::Report report = check::check(both, options, device);
        // A device shows no sign of a pipeline that draws only zeros, which the target starts as.
        if (device != nullptr && report.runs != 0 && report.runs_that_wrote == 0 && !report.difference)
            return;
        EXPECT_EQ(report.verdict, check::Verdict::Same) << check::summary({}, report);
    }

    /// "0 Flat vec2; 1 float"
    std::string inputs(std::size_t stage = 1) const {
        std::string text;
        const spirv::Reflection reflection = spirv::reflect(result.modules.at(stage));
        for (const spirv::reflection::Field& field : reflection.entry_points[0].inputs) {
            if (!field.location) continue;
            text += (text.empty() ? "" : "; ") + std::to_string(*field.location);
            if (field.component) text += '.' + std::to_string(*field.component);
            for (const std::string& decoration : field.decorations) text += ' ' + decoration;
            text += ' ' + field.type.name;
        }
        return text;
    }

    bool has(std::size_t stage, std::string_view text) const {
        return spirv::disassemble(result.modules.at(stage)).find(text) != std::string::npos;
    }

    check::Pipelines both;
    LinkResult result;
    std::string notes;
};

/// The varyings are separated by semicolons, have `@` for their direction, and get every other location.
Sources pair(const std::string& varyings, const std::string& vertex, const std::string& fragment,
             const std::string& shared = "") {
    Sources sources{{"vert", shared + "layout(location = 0) in vec4 a;\nlayout(location = 1) in ivec4 n;\n"},
                    {"frag", shared + "layout(location = 0) out vec4 colour;\n"}};
    for (auto& [stage, text] : sources) {
        int location = 0;
        for (std::size_t at = 0, end = 0; (end = varyings.find(';', at)) != std::string::npos;
             at = end + 1, location += 2) {
            std::string one = varyings.substr(at, end + 1 - at);
            text += "layout(location = " + std::to_string(location) + ") " +
                    one.replace(one.find('@'), 1, stage == "vert" ? "out" : "in") + '\n';
        }
        text += "void main() { " + (stage == "vert" ? "gl_Position = a; " + vertex : fragment) + " }\n";
    }
    return sources;
}

TEST(Link, DropsWhatIsUnreadWithTheCodeBehindIt) {
    const Linked linked(
        pair("@ vec4 p; @ vec4 q;", "p = vec4(a.xy, sin(a.z), 1); q = cos(a);", "colour = p.xyyx;"));
    EXPECT_EQ(linked.inputs(), "0 vec2");
    EXPECT_FALSE(linked.has(0, " Sin ") || linked.has(0, " Cos "));
    EXPECT_TRUE(contains(linked.notes, "'p.zw' is not read"));
}

TEST(Link, PacksIntoTheFewestLocations) {
    EXPECT_EQ(Linked(pair("@ vec3 p; @ vec3 q; @ vec3 r; @ vec3 s;",
                          "p = a.xyz; q = p * p; r = q * p; s = r * p;", "colour = vec4(p * q + r * s, 1);"))
                  .inputs(),
              "0 vec4; 1 vec4; 2 vec4");
    EXPECT_EQ(Linked(pair("flat @ int p; flat @ float q; flat @ uint r;", "p = n.x; q = a.x; r = n.y;",
                          "colour = vec4(p + int(gl_FragCoord.x), q, r + uint(gl_FragCoord.y), 1);"))
                  .inputs(),
              "0 Flat uvec3");
}

TEST(Link, KeepsInterpolationsAndPrecisionsApart) {
    EXPECT_EQ(
        Linked(pair("@ float p; noperspective @ float q; centroid @ float r; @ mediump float s; @ float t;",
                    "p = q = r = s = a.x; t = a.y;", "colour = vec4(p + t, q, r, s);"))
            .inputs(),
        "0 vec2; 1 NoPerspective float; 2 Centroid float; 3 RelaxedPrecision float");
}

TEST(Link, RelaxesNoValueOnItsWayOut) {
    const Linked linked(pair("@ mediump float p; @ float q;", "p = 0.875; if (n.x > 0) p = a.x; q = a.y;",
                             "colour = vec4(p);"));
    const std::string text = spirv::disassemble(linked.result.modules[0]);
    EXPECT_EQ(text.find("RelaxedPrecision"), text.rfind("RelaxedPrecision")) << text;
    EXPECT_TRUE(linked.has(0, "%p RelaxedPrecision"));
}

TEST(Link, NeverPassesAFloatAsAnIntegerOfLowPrecision) {
    EXPECT_EQ(Linked(pair("flat @ mediump int p; flat @ mediump float q;", "p = n.x; q = a.x;",
                          "colour = gl_FragCoord * q + p;"))
                  .inputs(),
              "0 Flat RelaxedPrecision int; 2 Flat RelaxedPrecision float");
}

TEST(Link, ReplacesAConstantOnlyWhereInterpolationMustGiveIt) {
    const Sources sources =
        pair("flat @ float p; @ vec3 q;", "p = 0.3; q = vec3(0, 0.3, uintBitsToFloat(0x7F800000u));",
             "colour = vec4(p, q);");
    EXPECT_EQ(Linked(sources).inputs(), "0 vec2");
    EXPECT_EQ(Linked(sources, {{.fast_math = true}}).inputs(), "0 float");
}

TEST(Link, PassesADuplicateOnce) {
    EXPECT_EQ(Linked(pair("@ vec2 p; @ vec2 q;", "p = a.xy; q = a.yx;", "colour = vec4(p, q);")).inputs(),
              "0 vec2");
    EXPECT_EQ(
        Linked(pair("@ vec2 p; @ vec2 q;", "p = q = a.xy; if (n.x == 0) q.y = a.z;", "colour = vec4(p, q);"))
            .inputs(),
        "0 vec3");
    EXPECT_EQ(Linked(pair("@ float p; @ float q;", "p = a.x; q = a.y; if (n.x == 0) return; q = a.x;",
                          "colour = vec4(p, q, 0, 1);"))
                  .inputs(),
              "0 vec2");
}

TEST(Link, LoadsAUniformOnlyWhereTheLayoutMustAllowIt) {
    const std::string block = "layout(binding = 0) uniform U { vec4 x, y; } u;\n";
    const std::string push = "layout(push_constant) uniform U { vec4 x, y, z; } u;\n";
    const auto inputs = [](const std::string& declaration, const std::string& sum, bool is_shared = false) {
        return Linked(
                   pair("flat @ vec4 p;", "p = u.y;", "colour = p * gl_FragCoord" + sum + ';', declaration),
                   {.shared_uniforms = is_shared})
            .inputs();
    };
    EXPECT_EQ(inputs(block, ""), "0 Flat vec4");
    EXPECT_EQ(inputs(block, "", true), "");
    EXPECT_EQ(inputs(block, " + u.x"), "");
    EXPECT_EQ(inputs(push, " + u.x"), "0 Flat vec4");
    EXPECT_EQ(inputs(push, " + u.x + u.z"), "");
}

TEST(Link, MovesFlatWorkUnlessItNeedsMoreComponents) {
    const Linked moved(pair("flat @ vec3 p;", "p = a.xyz;", "colour = gl_FragCoord * length(p);"));
    EXPECT_EQ(moved.inputs(), "0 Flat float");
    EXPECT_TRUE(moved.has(0, " Length ") && !moved.has(1, " Length "));
    EXPECT_TRUE(
        Linked(pair("flat @ float p;", "p = a.x;", "colour = vec4(sin(p), cos(p), 0, 1);")).has(1, " Sin "));
}

TEST(Link, MovesNoWorkThatAReturnMaySkip) {
    const Linked linked(
        pair("flat @ vec3 p;", "p = a.xyz;",
             "colour = vec4(0); for (int i = 0; i < gl_FragCoord.y; ++i) { if (gl_FragCoord.x < "
             "++colour.x) return; } colour = gl_FragCoord * length(p);"));
    EXPECT_TRUE(linked.has(1, " Length "));
}

TEST(Link, LeavesAnInvariantDepthAlone) {
    Sources sources = pair("flat @ float p; flat @ vec3 q;", "p = 0.3; q = a.xyz;",
                           "gl_FragDepth = sin(p) * length(q); colour = gl_FragCoord;");
    EXPECT_EQ(Linked(sources).inputs(), "0 Flat float");
    sources[1].second.insert(0, "invariant gl_FragDepth;\n");
    const Linked linked(sources);
    EXPECT_TRUE(linked.has(1, " Sin ") && linked.has(1, " Length "));
}

/// Vulkan's matching makes no exception for Invariant.
TEST(Link, DeclaresAnInvariantVaryingAlikeOnBothSides) {
    Sources sources = pair("@ vec4 p;", "p = a;", "colour = p.xxxx;");
    sources[0].second.insert(sources[0].second.find("out vec4"), "invariant ");
    const Linked linked(sources);
    EXPECT_TRUE(linked.has(0, "%p Invariant") && linked.has(1, "%p Invariant"));
}

TEST(Link, MovesLinearWorkOnlyUnderFastMath) {
    const Sources sources =
        pair("@ vec2 p; @ vec2 q;", "p = a.xy; q = a.zw;", "colour = vec4(abs(p * 3 + q), 0, 1);");
    EXPECT_EQ(Linked(sources).inputs(), "0 vec4");
    EXPECT_EQ(Linked(sources, {{.fast_math = true}}).inputs(), "0 vec2");
    EXPECT_EQ(Linked(pair("@ vec2 p; @ vec2 q;", "p = a.xy; q = a.zw;", "colour = vec4(p * q, 0, 1);"),
                     {{.fast_math = true}})
                  .inputs(),
              "0 vec4");
}

TEST(Link, UsesTheColourMasks) {
    const Sources sources = pair("@ vec4 p;", "p = a;", "colour = p;");
    EXPECT_EQ(Linked(sources, {.color_masks = {{1}}}).inputs(), "0 vec2");
    EXPECT_EQ(Linked(sources, {.color_masks = {{1}}, .no_blending = true}).inputs(), "0 float");
    const Linked depth_only(sources, {.color_masks = std::vector<std::uint32_t>(), .no_blending = true});
    EXPECT_EQ(depth_only.inputs(), "");
    EXPECT_EQ(spirv::reflect(depth_only.result.modules[1]).entry_points[0].outputs.size(), 1U);
}

TEST(Link, KeepsAllColoursBesideASecondSourceOfBlending) {
    Sources sources = pair("@ vec4 p; @ vec4 q;", "p = a; q = a * a;", "colour = p; second = q;");
    sources[1].second.insert(0, "layout(location = 0, index = 1) out vec4 second;\n");
    EXPECT_EQ(link(compile(sources), {.color_masks = {{1}}, .no_blending = true}).locations_after, 2U);
}

TEST(Link, GivesAnAbsentAttributeItsValue) {
    const Linked linked(pair("flat @ ivec4 p;", "p = n;", "colour = p;"), {.absent_attributes = {1}});
    EXPECT_EQ(linked.inputs(0), "0 vec4");
    EXPECT_EQ(linked.inputs(), "");
}

TEST(Link, DropsAnAbsentAttributeWithoutOptimizingToo) {
    const Linked linked(pair("flat @ ivec4 p;", "p = n;", "colour = p;"),
                        {.optimize = {Level::None}, .absent_attributes = {1}});
    EXPECT_EQ(linked.inputs(0), "0 vec4");
    EXPECT_EQ(linked.result.modules[1], linked.both.a[1].words);
}

TEST(Link, OptimizesUnsupportedStagesApartUnlessAnAttributeIsAbsent) {
    Sources sources = pair("@ vec4 p;", "p = a + n;", "colour = p;");
    sources.emplace_back("geom",
                         "#extension GL_NV_geometry_shader_passthrough : require\nlayout(triangles) in;"
                         "layout(location = 0, passthrough) in vec4 p[]; void main() { gl_Layer = 1; }");
    const std::vector<check::Shader> shaders = compile(sources);
    EXPECT_EQ(link(shaders, {}).outcome, Outcome::Copied);
    EXPECT_TRUE(contains(messages(link(shaders, {.absent_attributes = {1}})),
                         "a.geom: error: no attribute can be absent"));
}

TEST(Link, LeavesNoInputWithoutAnOutput) {
    // These two cannot be packed into the one location that they have, so they stay.
    Sources sources = pair("@ mediump float p;", "p = a.x; q = a.y;", "colour = vec4(p, q, 0, 1);");
    sources[0].second.insert(0, "layout(location = 0, component = 1) out float q;\n");
    sources[1].second.insert(0, "layout(location = 0, component = 1) in float q;\n");
    const auto with = [&](const std::string& declaration) {
        Sources more = sources;
        more[1].second.insert(0, declaration);
        return more;
    };
    EXPECT_EQ(Linked(with("layout(location = 3) in vec2 stray;\n")).inputs(), Linked(sources).inputs());
    const Sources fixed = with(
        "#extension GL_EXT_fragment_shader_barycentric : require\n"
        "layout(location = 3) pervertexEXT in vec2 stray[];\n");
    EXPECT_TRUE(contains(messages(link(compile(fixed), {})),
                         "error: the input 'stray' at location 3 matches no output of a.vert"));
}

TEST(Link, PacksSixteenBitsApartAndKeepsSixtyFourWhole) {
    const Linked linked(pair("@ f16vec2 p; @ float16_t q; flat @ dvec3 r; flat @ dvec4 unread; @ float s;",
                             "p = f16vec2(a.xy); q = p.x * p.y; r = a.xyz; unread = a; s = a.w;",
                             "colour = vec4(p * q, s, r.z);",
                             "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"));
    EXPECT_EQ(linked.inputs(), "0 f16vec3; 1 float; 4 Flat dvec3");
}

TEST(Link, PassesWhatASpecializationConstantDecides) {
    const std::string constant = "layout(constant_id = 1) const int K = 2;\n";
    EXPECT_EQ(Linked(pair("flat @ int p;", "p = K;", "colour = gl_FragCoord * (p * K);", constant)).inputs(),
              "0 Flat int");
    const LinkResult sized =
        link(compile(pair("@ float p[K];", "p[0] = a.x;", "colour = vec4(p[0]);", constant)), {});
    EXPECT_EQ(sized.outcome, Outcome::Optimized);
    EXPECT_TRUE(contains(messages(sized), "warning: its inputs are not checked or linked"));
}

TEST(Link, KeepsAnOutputThatOtherInvocationsReadBack) {
    const Linked linked(
        {{"tesc",
          "layout(vertices = 3) out; layout(location = 0) out float p[]; layout(location = 3) patch out vec4 "
          "q;"
          "void main() { p[gl_InvocationID] = gl_in[gl_InvocationID].gl_Position.x; barrier();"
          "if (gl_InvocationID == 0) q = vec4(p[1]); }"},
         {"tese",
          "layout(triangles) in; layout(location = 3) patch in vec4 q; void main() { gl_Position = q; }"}});
    EXPECT_TRUE(linked.has(0, "OpDecorate %p Location 0"));
    EXPECT_EQ(linked.inputs(), "1 Patch float");
}

TEST(Link, KeepsSampleShadingAndBuiltIns) {
    const Linked linked(pair("sample @ float p; @ vec4 q;",
                             "p = 0; q = a; gl_ClipDistance[0] = a.y; gl_PointSize = 2;",
                             "colour = vec4(p, gl_FragCoord.xy, 1);"));
    EXPECT_EQ(linked.inputs(), "0 Sample float");
    EXPECT_TRUE(linked.has(1, "OpLoad %float %p"));
    EXPECT_TRUE(linked.has(0, "%float_2"));
}

TEST(Link, KeepsAnArrayThatAVariableIndexes) {
    EXPECT_EQ(Linked(pair("@ float p; @ vec2 q[2];", "p = a.x; q[0] = a.xy; q[1] = a.zw;",
                          "colour = vec4(q[int(gl_FragCoord.x) & 1], 0, 1);"))
                  .inputs(),
              "2 vec2[2]");
}

TEST(Link, KeepsWhatTransformFeedbackCaptures) {
    Sources sources = pair("@ vec4 p;", "p = a; captured = sin(a);", "colour = p.xxxx;");
    sources[0].second.insert(0, "layout(location = 5, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;\n");
    const Linked linked(sources);
    EXPECT_EQ(linked.inputs(), "0 float");
    EXPECT_TRUE(linked.has(0, "OpDecorate %captured Location 5") && linked.has(0, "OpStore %captured"));
}

Sources with_geometry(const std::string& qualifier) {
    return {
        {"vert",
         "layout(location = 0) out float p; layout(location = 1) out vec4 q; void main() { p = 0.3; q = "
         "vec4(sin(gl_VertexIndex)); }"},
        {"geom",
         qualifier +
             "layout(points) in; layout(points, max_vertices = 1) out; layout(location = 0) in float p[]; "
             "layout(location = 1) in vec4 q[];"
             "layout(location = 0) out float r; layout(location = 1) out vec4 s;"
             "void main() { gl_Position = vec4(p[0] * 3); gl_Layer = 1; r = p[0]; s = q[0]; EmitVertex(); }"},
        {"frag",
         "layout(location = 0) flat in float r; layout(location = 0) out float colour; void main() { colour "
         "= r; }"}};
}

TEST(Link, GoesThroughEveryStageButLeavesAnInvariantPositionAlone) {
    const Linked linked(with_geometry(""));
    EXPECT_EQ(linked.result.locations_after, 0U);
    EXPECT_FALSE(linked.has(0, " Sin "));
    EXPECT_TRUE(linked.has(1, "OpStore %gl_Layer"));
    const Linked invariant(with_geometry("invariant gl_Position;"));
    EXPECT_EQ(invariant.inputs(), "0 float[1]");
}

TEST(Link, PacksAMeshShadersVerticesAndPrimitivesApart) {
    const std::string head = "#version 450\n#extension GL_EXT_mesh_shader : require\n";
    const std::string payload = "taskPayloadSharedEXT vec4 load;";
    const Linked linked(
        {{"task",
          head + payload + "void main() { load = vec4(gl_WorkGroupID, 1); EmitMeshTasksEXT(1, 1, 1); }"},
         {"mesh", head + payload +
                      "layout(points, max_vertices = 1, max_primitives = 1) out;"
                      "layout(location = 0) out vec4 p[]; layout(location = 1) out float q[]; "
                      "layout(location = 2) perprimitiveEXT out float r[];"
                      "void main() { SetMeshOutputsEXT(1, 1); p[0] = load; q[0] = load.w; r[0] = load.z; }"},
         {"frag", head +
                      "layout(location = 0) in vec4 p; layout(location = 1) in float q; layout(location = 2) "
                      "perprimitiveEXT in float r;"
                      "layout(location = 0) out vec4 colour; void main() { colour = vec4(p.xy, q, r); }"}});
    EXPECT_TRUE(linked.inputs(2).starts_with("0 vec2; 0.2 float; 1 PerPrimitive")) << linked.inputs(2);
}

TEST(Link, KeepsAVariableThatDebugInformationNamesUnlessThatIsStripped) {
    std::vector<check::Shader> shaders = compile(pair("@ vec4 p;", "p = a;", "colour = vec4(1);"));
    std::string text = spirv::disassemble(shaders[0].words);
    text.insert(text.find("%1 = OpExtInstImport"),
                "OpExtension \"SPV_KHR_non_semantic_info\"\n%debug = OpExtInstImport "
                "\"NonSemantic.Shader.DebugInfo.100\"\n");
    text.insert(text.find("%main = OpFunction"), "%described = OpExtInst %void %debug DebugExpression %p\n");
    shaders[0].words = spirv::assemble(text, "a.vert", kTarget);
    EXPECT_EQ(link(shaders, {}).locations_after, 1U);
    const LinkResult stripped = link(shaders, {{.strip = true}});
    EXPECT_EQ(stripped.outcome, Outcome::Optimized);
    EXPECT_EQ(stripped.locations_after, 0U);
}

TEST(Link, TheCheckSeesAWrongPipeline) {
    const check::Pipelines both{compile(pair("@ vec4 p;", "p = a;", "colour = p;")),
                                compile(pair("noperspective @ vec4 p;", "p = a;", "colour = p;"))};
    EXPECT_EQ(check::check(both, {}, nullptr).verdict, check::Verdict::Different);
}

TEST(Link, TheCInterfaceGivesTheSameModules) {
    const Linked linked(pair("@ vec4 p;", "p = a;", "colour = p;"),
                        {.color_masks = {{3}}, .no_blending = true});
    const whittle_stage stages[] = {{linked.both.a[1].words.data(), linked.both.a[1].words.size(), nullptr},
                                    {linked.both.a[0].words.data(), linked.both.a[0].words.size(), "a.vert"}};
    const std::uint32_t mask = 3;
    const whittle_link_options options{{}, WHITTLE_LINK_NO_BLENDING, &mask, 1, nullptr, 0};
    const whittle_linked* made = whittle_link(stages, 2, &options);
    ASSERT_EQ(made->stage_count, 2U) << made->messages;
    EXPECT_EQ(spirv::Words(made->stages[0].words, made->stages[0].words + made->stages[0].word_count),
              linked.result.modules[1]);
    whittle_linked_destroy(made);
    made = whittle_link(nullptr, 2, nullptr);
    EXPECT_EQ(made->outcome, WHITTLE_OUTCOME_FAILED);
    whittle_linked_destroy(made);
}

/// WHITTLE_PIPELINES=FIRST,COUNT chooses other seeds.
std::pair<std::uint64_t, std::uint64_t> seeds(std::uint64_t count) {
    const char* given = std::getenv("WHITTLE_PIPELINES");  // NOLINT(concurrency-mt-unsafe)
    char* rest = nullptr;
    const std::uint64_t first = given != nullptr ? std::strtoull(given, &rest, 10) : 0;
    return {first, first + (rest != nullptr && *rest == ',' ? std::strtoull(rest + 1, nullptr, 10) : count)};
}

void try_random(std::uint64_t count, check::VulkanBackend* device) {
    for (auto [seed, end] = seeds(count); seed < end; ++seed) {
        const RandomPipeline pipeline = make_random_pipeline(seed);
        std::string text = "seed " + std::to_string(seed) + '\n';
        for (const auto& [stage, source] : pipeline.sources)
            text.append("// ").append(stage).append("\n").append(source);
        SCOPED_TRACE(text);
        EXPECT_NO_THROW({
            const Linked linked(pipeline.sources, pipeline.options);
            if (device != nullptr && pipeline.sources[0].first == "vert") linked.expect_same(device);
        });
    }
}

TEST(Link, RandomPipelines) { try_random(150, nullptr); }

using LinkOnDevice = OnDevice;

TEST_F(LinkOnDevice, RandomPipelines) {
    if (!device().offers("tessellationShader") || !device().offers("geometryShader"))
        GTEST_SKIP() << "the device lacks a stage";
    check::VulkanBackend backend(device(), 20);
    try_random(40, &backend);
}

TEST(Link, IsSafeOnDamagedWords) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const RandomPipeline pipeline = make_random_pipeline(seed);
        const std::vector<check::Shader> whole = compile(pipeline.sources);
        check::Random random(seed);
        for (auto [i, end] = seeds(100); i < end; ++i) {
            std::vector<check::Shader> damaged = whole;
            spirv::Words& words = damaged[random.below(damaged.size())].words;
            std::uint32_t& word = words[random.below(words.size())];
            word = random.percent(50) ? random.below(words[3]) : word ^ 1U << random.below(32);
            const LinkResult result = link(damaged, pipeline.options);
            EXPECT_EQ(result.modules.size(), result.outcome == Outcome::Failed ? 0 : whole.size());
        }
    }
}

}  // namespace
}  // namespace whittle::testing
