// Offsets and strides are worked out from the std140 and std430 rules.
#include "spirv/reflect.hpp"

#include "common/modules.hpp"
#include "common/scratch.hpp"
#include "driver/input.hpp"
#include "support/error.hpp"

#include <nlohmann/json.hpp>

#include <random>

namespace whittle::testing {
namespace {

using namespace spirv;
using namespace spirv::reflection;

Words compile(const std::string& name, const std::string& source, const char* environment = "vulkan1.2") {
    driver::InputOptions options;
    options.target.set_environment(environment);
    driver::Diagnostics warnings;
    return driver::parse_input("#version 460\n" + source + "\nvoid main() {}", name, options, warnings).words;
}

/// "name:type@offset" for each member.
std::string layout(const Type& block) {
    std::string text;
    for (const Field& member : block.members) {
        text +=
            member.name + ':' + member.type.name + '@' + std::to_string(member.offset.value_or(999)) + ' ';
    }
    return text;
}

const std::string kLinkedList = R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference, std430) buffer Leaf { float weight; };
    layout(buffer_reference, std430) buffer Node { Node next; Leaf leaf; };
    layout(push_constant) uniform Push { layout(offset = 16) Node head; } push;)";

const std::string kBlocks = R"(
    struct Light { vec3 at; float power; };
    layout(set = 1, binding = 3, std140) uniform Scene {
        float a; vec2 b; float c[2][3]; layout(row_major) mat2x3 d; Light e; } scene;
    layout(binding = 7, std430) readonly buffer Data { dvec3 f; mat3 g; ivec2 h[]; } data[4];)";

TEST(Reflect, BlockLayouts) {
    const Reflection found = reflect(compile("a.comp", kBlocks));
    ASSERT_EQ(found.descriptors.size(), 2U);
    const Descriptor& data = found.descriptors[0];
    EXPECT_EQ(std::tuple(data.set, data.binding, data.count), std::tuple(0U, 7U, 4U));
    EXPECT_TRUE(data.readable && !data.writable);
    EXPECT_EQ(layout(data.type), "f:dvec3@0 g:mat3@32 h:ivec2[]@80 ");
    EXPECT_EQ(data.type.size, 80U);
    EXPECT_EQ(data.type.members[2].type.stride, 8U);

    const Type& scene = found.descriptors[1].type;
    EXPECT_EQ(layout(scene), "a:float@0 b:vec2@8 c:float[2][3]@16 d:mat2x3@112 e:Light@160 ");
    EXPECT_EQ(std::pair(scene.members[2].type.stride, scene.members[2].type.element->stride),
              std::pair(48U, 16U));
    EXPECT_TRUE(scene.members[3].type.row_major);
    EXPECT_EQ(scene.members[3].type.size, 40U);
    EXPECT_EQ(layout(scene.members[4].type), "at:vec3@0 power:float@12 ");
    EXPECT_EQ(scene.size, 176U);
}

TEST(Reflect, DescriptorTypes) {
    const std::string source = R"(
        layout(binding = 0) uniform sampler a;
        layout(binding = 1) uniform samplerCubeArray b;
        layout(binding = 2) uniform texture2D c[2][3];
        layout(binding = 3, rgba8) writeonly uniform image3D d;
        layout(binding = 4) uniform samplerBuffer e;
        layout(binding = 5, r32ui) uniform uimageBuffer f;
        layout(binding = 6) uniform G { int g; };
        layout(binding = 7) buffer H { int h; };
        layout(binding = 8, input_attachment_index = 2) uniform subpassInput i;)";
    // Before SPIR-V 1.3 a storage buffer is a Uniform variable with BufferBlock.
    for (const char* environment : {"vulkan1.0", "vulkan1.3"}) {
        const Reflection found = reflect(compile("a.frag", source, environment));
        std::string text;
        for (const Descriptor& each : found.descriptors) {
            text += std::to_string(static_cast<int>(each.descriptor_type)) + (each.readable ? "r" : "") +
                    (each.writable ? "w " : " ");
        }
        ASSERT_EQ(text, "0r 1r 2r 3w 4r 5rw 6r 7rw 10r ");
        EXPECT_TRUE(found.descriptors[1].type.image.arrayed &&
                    found.descriptors[1].type.image.dim == Dim::Cube);
        EXPECT_EQ(found.descriptors[2].count, 6U);
        EXPECT_EQ(found.descriptors[3].type.image.format, ImageFormat::Rgba8);
        EXPECT_EQ(found.descriptors[8].decorations, std::vector<std::string>{"InputAttachmentIndex 2"});
    }
}

TEST(Reflect, InputsOutputsAndModes) {
    const Reflection found = reflect(compile("a.frag", R"(
        layout(early_fragment_tests) in;
        layout(location = 2, component = 1) flat in uint late;
        layout(location = 0) in vec2 early;
        layout(location = 1) out vec4 colour;)"));
    const EntryPoint& entry = found.entry_points.at(0);
    EXPECT_EQ(stage_name(entry.model), "fragment");
    EXPECT_EQ(entry.modes, (std::vector<std::string>{"EarlyFragmentTests", "OriginUpperLeft"}));
    EXPECT_FALSE(entry.workgroup);
    EXPECT_EQ(entry.inputs.at(0).name, "early");
    const Field& late = entry.inputs.at(1);
    EXPECT_EQ(std::tuple(late.location, late.component, late.decorations.at(0)), std::tuple(2U, 1U, "Flat"));
    EXPECT_EQ(entry.outputs.at(0).location, 1U);
}

TEST(Reflect, WorkgroupSizeFromTheBuiltInAndFromIds) {
    for (const char* environment : {"vulkan1.0", "vulkan1.3"}) {
        const auto workgroup =
            reflect(compile("a.comp", "layout(local_size_x = 8, local_size_y = 4, local_size_y_id = 5) in;",
                            environment))
                .entry_points.at(0)
                .workgroup;
        ASSERT_TRUE(workgroup);
        EXPECT_EQ(workgroup->size, (std::array{8U, 4U, 1U}));
        EXPECT_FALSE(workgroup->spec_ids[0]);
        EXPECT_EQ(workgroup->spec_ids[1], 5U);
    }
}

TEST(Reflect, SpecializationConstantsAsJson) {
    const auto json = nlohmann::json::parse(to_json(reflect(compile("a.comp", R"(
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(constant_id = 9) const int n = -3;
        layout(constant_id = 1) const bool b = true;
        layout(constant_id = 2) const float f = 0.1;
        layout(constant_id = 3) const float16_t h = -1.5hf;
        layout(constant_id = 4) const uint64_t u = 0x100000001ul;
        layout(constant_id = 5) const uint length = 6;
        layout(binding = 0) uniform sampler2D direct[length];
        layout(binding = 1) uniform sampler2D derived[(n * -5 + 1) / 2];)"))));
    EXPECT_EQ(json["version"], 1);
    std::string text;
    for (const auto& each : json["spec_constants"]) {
        text += each["id"].dump() + each["name"].dump() + each["type"]["name"].dump() +
                each["default"].dump() + ' ';
    }
    EXPECT_EQ(text, R"(1"b""bool"true 2"f""float"0.1 3"h""float16_t"-1.5 4"u""uint64_t"4294967297 )"
                    R"(5"length""uint"6 9"n""int"-3 )");
    EXPECT_EQ(json["descriptors"][0]["count_spec_id"], 5);
    EXPECT_EQ(json["descriptors"][0]["descriptor_type"], "combined_image_sampler");
    EXPECT_EQ(json["descriptors"][1]["count"], 8);
}

TEST(Reflect, FollowsDeviceAddressesThroughACycle) {
    const Reflection found = reflect(compile("a.comp", kLinkedList));
    EXPECT_EQ(layout(found.push_constants.at(0).type), "head:Node*@16 ");
    ASSERT_EQ(found.pointees.size(), 2U);
    EXPECT_EQ(layout(found.pointees[0]), "next:Node*@0 leaf:Leaf*@8 ");
    EXPECT_EQ(std::pair(found.pointees[0].members[0].type.pointee, found.pointees[0].members[1].type.pointee),
              std::pair(0U, 1U));
    EXPECT_EQ(layout(found.pointees[1]), "weight:float@0 ");
}

TEST(Reflect, ListsWhatIsNoDescriptor) {
    const Reflection opengl = reflect(compile("a.vert", "layout(location = 3) uniform vec4 tint;", "opengl"));
    EXPECT_TRUE(opengl.descriptors.empty());
    EXPECT_EQ(opengl.other_variables.at(0).location, 3U);
    const Reflection rays = reflect(compile("a.rgen", R"(
        #extension GL_EXT_ray_tracing : require
        layout(binding = 0) uniform accelerationStructureEXT world;
        layout(shaderRecordEXT) buffer Record { uint material; };)"));
    EXPECT_EQ(rays.descriptors.at(0).descriptor_type, DescriptorType::AccelerationStructure);
    EXPECT_EQ(rays.other_variables.at(0).storage_class, StorageClass::ShaderRecordBufferKHR);
}

TEST(Reflect, DoesNotDependOnTheOrderOfDeclarations) {
    const std::string top =
        "#extension GL_EXT_buffer_reference : require\n"
        "layout(buffer_reference) buffer P { int p; };\nlayout(buffer_reference) buffer Q { int q; };\n";
    std::vector<std::string> lines = {
        "layout(binding = 0) buffer A { P a; };\n", "layout(binding = 0) buffer B { Q b; };\n",
        "layout(constant_id = 1) const int c = 1; layout(location = 1) in float e;\n",
        "layout(constant_id = 2) const int d = 1; layout(location = 0) in float f;\n"};
    const auto json = [&] {
        return to_json(reflect(compile("a.frag", top + lines[0] + lines[1] + lines[2] + lines[3])));
    };
    const std::string first = json();
    while (std::next_permutation(lines.begin(), lines.end())) ASSERT_EQ(json(), first);
    lines[0] = "layout(binding = 1) buffer A { P a; };\n";
    EXPECT_NE(json(), first);
}

TEST(Reflect, ReadsDecorationGroups) {
    const Reflection found = reflect(
        assemble(module_text({.annotations = "OpDecorate %g Binding 4\nOpDecorate %g DescriptorSet 2\n%g = "
                                             "OpDecorationGroup\nOpGroupDecorate %g %v",
                              .declarations = "%s = OpTypeSampler\n%p = OpTypePointer UniformConstant %s\n%v "
                                              "= OpVariable %p UniformConstant"})));
    EXPECT_EQ(std::tuple(found.descriptors.at(0).set, found.descriptors.at(0).binding), std::tuple(2U, 4U));
}

TEST(Reflect, RefusesTypesWithNoEnd) {
    const std::string variable = "%p = OpTypePointer Uniform %t0\n%v = OpVariable %p Uniform";
    EXPECT_THROW(reflect(assemble(module_text({.declarations = "%t0 = OpTypeStruct %t0\n" + variable}))),
                 Error);
    std::string doubling = "%t60 = OpTypeFloat 32\n";
    for (int i = 59; i >= 0; --i) {
        const std::string inner = " %t" + std::to_string(i + 1);
        doubling.append("%t" + std::to_string(i) + " = OpTypeStruct").append(inner).append(inner) += '\n';
    }
    const Words huge = assemble(module_text({.declarations = doubling + variable}));
    EXPECT_THROW(reflect(huge), Unsupported);
    EXPECT_EQ(validate(huge).verdict, Verdict::Unknown);
}

TEST(Reflect, EitherAnswersOrRefusesADamagedModule) {
    const Words whole = compile("a.comp", kLinkedList + kBlocks + R"(
        layout(local_size_x_id = 0) in;
        layout(binding = 1) uniform sampler2D images[gl_WorkGroupSize.x / 1 + 2];)");
    std::mt19937 random(1);
    int answered = 0;
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
        Words words = whole;
        for (int hit = 0; hit < 3; ++hit) {
            words[random() % words.size()] =
                static_cast<std::uint32_t>(round % 4 == 0 ? random() : random() % whole[3]);
        }
        try {
            answered += nlohmann::json::accept(to_json(reflect(words))) ? 1 : 0;
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_EQ(answered + refused, 3000);
    EXPECT_GT(std::min(answered, refused), 100);
}

}  // namespace
}  // namespace whittle::testing
