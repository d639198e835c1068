// The stages of an OpenGL program, on the command line.
#include "subroutines/stage.hpp"

namespace whittle::testing {
namespace {

class Program : public ::testing::Test {
protected:
    void stage(const std::string& name, const std::string& declarations, const std::string& body = "") const {
        scratch_.write(name, "#version 450\n" + declarations + "\nvoid main() { " + body + " }\n");
    }
    Ran build(const std::string& arguments) const { return scratch_.whittle("build --opengl " + arguments); }

    spirv::Reflection reflected(const std::string& name) const {
        driver::Diagnostics warnings;
        return spirv::reflect(driver::load_input(scratch_.path(name), {}, warnings).words);
    }
    /// "name@location ", and then "name=binding "
    std::string interface(const std::string& name) const {
        const spirv::Reflection found = reflected(name);
        std::string text;
        for (const auto* list : {&found.entry_points.at(0).inputs, &found.entry_points.at(0).outputs}) {
            for (const auto& each : *list)
                text += each.location ? each.name + '@' + std::to_string(*each.location) + ' ' : "";
        }
        for (const auto& each : found.descriptors)
            text += each.name + '=' + std::to_string(each.binding.value_or(99)) + ' ';
        return text;
    }

    Scratch scratch_;
};

TEST_F(Program, AnInputWithNoLocationNeedsTheStageBefore) {
    stage("sky.vert", "out vec3 haze; out vec3 sun;");
    stage("sky.frag.glsl", "in vec3 sun;", "gl_FragDepth = sun.x;");
    stage("sea.vert", "out vec3 sun;");
    for (const char* alone : {"sky.frag.glsl", "sea.vert sky.frag.glsl"}) {
        const Ran ran = build(alone);
        EXPECT_EQ(ran.status, 1);
        EXPECT_TRUE(contains(ran.err, "sky.frag.glsl:2:9: error: 'sun': this input has no location"));
        EXPECT_TRUE(contains(ran.err, "--previous-stage"));
    }
    EXPECT_FALSE(scratch_.exists("sky.frag.glsl.spv"));
    for (const char* together : {"sky.frag.glsl sea.vert sky.vert", "sky.frag.glsl --previous-stage sky.vert",
                                 "sky.frag.glsl --previous-stage sky.vert.spv"}) {
        EXPECT_EQ(build(std::string(together) + " -MD").err, "");
        EXPECT_EQ(interface("sky.vert.spv"), "haze@0 sun@1 ");
        EXPECT_EQ(interface("sky.frag.glsl.spv"), "sun@1 ");
        EXPECT_TRUE(contains(scratch_.read("sky.frag.glsl.spv.d"), " sky.vert"));
    }
    EXPECT_EQ(scratch_.whittle("val --opengl sky.vert sky.frag.glsl").status, 0);
}

TEST_F(Program, EachStageFollowsTheOneJustBeforeIt) {
    stage("a.vs", "#pragma shader_stage(vertex)\nout float first; out Shared { vec2 uv; } from;");
    stage("a.geom",
          "layout(points) in; layout(points, max_vertices = 1) out; in Shared { vec2 uv; } to[]; out float "
          "a, first;");
    stage("a.frag", "in float first; in float unwritten;", "gl_FragDepth = first;");
    for (const char* command : {"a.frag a.geom a.vs", "a.frag --previous-stage a.geom",
                                "a.frag --previous-stage a.geom --previous-stage a.vs"}) {
        EXPECT_EQ(build(command).err, "");
        EXPECT_EQ(interface("a.geom.spv"), "to@0 a@0 first@1 ");
        EXPECT_EQ(interface("a.frag.spv"), "first@1 ");
    }
}

TEST_F(Program, StagesThatDisagreeAreAnError) {
    const char* const cases[][3] = {
        {"out vec3 v;", "in vec4 v;", "'v': is vec4 here, and vec3 in a.vert"},
        {"flat out ivec4 v;", "flat in uvec4 v;", "is uvec4 here, and ivec4"},
        {"out vec4 w;", "in vec4 v;", "a.vert has no output of this name"},
        {"out B { vec4 w; };", "in B { vec4 v; };", "'B': has other members in a.vert"},
        {"layout(location = 1) out vec4 v;", "layout(location = 0) in vec4 v;", "no output with location 0"},
        {"out vec4 fog, v;", "layout(location = 0) in vec4 v;", "no output with location 0"},
        {"layout(location = 0) out vec2 w;", "layout(location = 0) in vec4 v;", "is vec4 here, and vec2"},
        {"uniform vec3 v;", "uniform vec4 v;", "is vec4 here, and vec3"},
        {"uniform vec4 v = vec4(1);", "uniform vec4 v = vec4(2);", "another initializer"},
        {"layout(location = 1) uniform vec4 v;", "layout(location = 2) uniform vec4 v;", "another location"},
        {"layout(location = 1) uniform vec4 w;", "layout(location = 1) uniform vec4 v;",
         "clashes with that of 'w'"},
        {"layout(std140) uniform B { vec4 v; };", "layout(std140) uniform B { layout(offset = 16) vec4 v; };",
         "another layout"},
    };
    for (const auto& [vertex, fragment, cause] : cases) {
        stage("a.vert", vertex);
        stage("a.frag", fragment, "gl_FragDepth = v.x;");
        const Ran ran = build("a.vert a.frag");
        EXPECT_EQ(ran.status, 1) << fragment;
        EXPECT_TRUE(contains(ran.err, "a.frag:2:"));
        EXPECT_TRUE(contains(ran.err, cause));
    }
    // Stated locations meet whatever the names are.
    stage("a.vert", "layout(location = 0) out vec4 w; layout(location = 1) out vec2 v;");
    stage("a.frag", "layout(location = 0) in vec4 v;", "gl_FragDepth = v.x;");
    EXPECT_EQ(build("a.vert a.frag").err, "");
}

TEST_F(Program, BindingsThatClashAcrossStagesMove) {
    stage("a.vert",
          "layout(binding = 0) uniform Camera { mat4 m; } camera; layout(binding = 1) uniform sampler2D "
          "height; uniform sampler2D loose;");
    stage("a.frag",
          "layout(binding = 0) uniform sampler2D albedo; layout(binding = 1) uniform sampler2D same;\n"
          "layout(binding = 32) uniform sampler2D far;");
    const Ran ran = build("a.vert a.frag");
    EXPECT_EQ(ran.status, 0);
    EXPECT_TRUE(contains(
        ran.err, "'albedo': gets a new binding: on Vulkan it cannot share that of 'Camera' in a.vert"));
    EXPECT_EQ(interface("a.vert.spv"), "camera=0 height=1 loose=32 ");
    EXPECT_EQ(interface("a.frag.spv"), "same=1 albedo=160 far=161 ");
}

TEST_F(Program, AResourceHasOneBinding) {
    for (const std::string rest : {"uniform sampler2D v;", "uniform v { vec4 a; };", "buffer v { vec4 a; };",
                                   "uniform atomic_uint v;"}) {
        stage("a.vert", "layout(binding = 0) " + rest);
        stage("a.frag", "layout(binding = 1) " + rest);
        for (const char* command : {"a.vert a.frag", "a.frag --previous-stage a.vert"})
            EXPECT_TRUE(contains(build(command).err, "error: 'v': has another binding in a.vert")) << rest;
    }
    stage("a.vert",
          "layout(binding = 1) uniform sampler2D early; uniform sampler2D late, clash; layout(binding = 3) "
          "uniform B { vec4 a; } b;");
    stage("a.frag",
          "uniform sampler2D early; layout(binding = 2) uniform sampler2D late; layout(binding = 3) uniform "
          "sampler2D clash;");
    EXPECT_EQ(build("a.vert a.frag").status, 0);
    EXPECT_EQ(interface("a.vert.spv"), "early=1 late=2 b=3 clash=32 ");
    EXPECT_EQ(interface("a.frag.spv"), "early=1 late=2 clash=160 ");
}

TEST_F(Program, ASecondColourSharesTheFirstsLocation) {
    const std::string es = "#version 100\n#extension GL_EXT_blend_func_extended : require\nvoid main() { ";
    scratch_.write("a.frag", es + "gl_FragColor = vec4(1); gl_SecondaryFragColorEXT = vec4(0); }");
    scratch_.write("b.frag", es + "gl_FragData[0] = vec4(1); gl_SecondaryFragDataEXT[0] = vec4(0); }");
    stage("c.frag", "layout(location = 0, index = 1) out vec4 second; out vec4 first;");
    for (const std::string name : {"a.frag", "b.frag", "c.frag"}) {
        EXPECT_EQ(build(name).err, "");
        const spirv::Reflection found = reflected(name + ".spv");
        EXPECT_EQ(found.entry_points.at(0).outputs.size(), 2U) << name;
        for (const auto& output : found.entry_points.at(0).outputs) EXPECT_EQ(output.location, 0U) << name;
        EXPECT_TRUE(contains(scratch_.whittle("dis " + name + ".spv").out, " Index 1"));
    }
    stage("d.frag", "layout(index = 1) out vec4 second;");
    EXPECT_EQ(build("d.frag").status, 1);
    stage("e.frag", "layout(location = 0, index = 1) out vec4 second; out vec4 first, more;",
          "more = vec4(1);");
    EXPECT_TRUE(contains(build("e.frag").err, "only draw buffer 0"));
}

TEST_F(Program, AModuleMustBeForVulkanAlready) {
    stage("a.vert", "", "gl_Position = vec4(gl_VertexID);");
    stage("a.frag", "layout(location = 0) out vec4 color;", "color = gl_FragCoord;");
    EXPECT_EQ(scratch_.whittle("build --target-env opengl a.vert a.frag").status, 0);
    for (const char* command :
         {"a.frag.spv -o b.spv", "a.vert.spv -o b.spv", "a.frag --previous-stage a.vert.spv"}) {
        const Ran ran = build(command);
        EXPECT_EQ(ran.status, 1) << command;
        EXPECT_TRUE(contains(ran.err, "give the GLSL source"));
    }
    EXPECT_EQ(build("a.vert a.frag").err, "");
    EXPECT_EQ(scratch_.whittle("check a.frag a.frag.spv --opengl --previous-stage a.vert.spv").status, 0);
}

TEST_F(Program, FlagsThatWouldDoNothingAreAnError) {
    for (const char* name : {"a.vert", "b.vert", "a.frag", "a.comp"}) stage(name, "");
    EXPECT_TRUE(contains(scratch_.whittle("build a.vert --zero-to-one-depth").err, "needs --opengl"));
    for (const char* command :
         {"a.vert --previous-stage a.vert", "a.vert --previous-stage a.frag",
          "a.comp --previous-stage a.vert", "a.frag --previous-stage a.vert --previous-stage a.frag",
          "a.frag --previous-stage a.vert --previous-stage a.comp"})
        EXPECT_TRUE(contains(build(command).err, "comes before this one")) << command;
    EXPECT_TRUE(contains(build("a.frag --previous-stage a.vert --previous-stage b.vert").err, "name one"));
}

TEST_F(Program, WhatOneStageSaysOfAUniformHoldsInAll) {
    stage("a.vert", "layout(location = 3) uniform int count;");
    stage("a.frag", "uniform int count = 9;");
    EXPECT_EQ(build("a.vert a.frag").err, "");
    for (const char* name : {"a.vert.spv", "a.frag.spv"}) {
        const spirv::reflection::Field count = reflected(name).descriptors.at(0).type.members.at(0);
        EXPECT_EQ(count.gl_location, 3U);
        EXPECT_EQ(count.initial, std::vector<std::uint64_t>{9});
    }
}

TEST_F(Program, OnlyItsLastStageConvertsDepth) {
    stage("a.vert", "in vec4 at;", "gl_Position = at;");
    stage("a.geom", "layout(points) in; layout(points, max_vertices = 1) out;",
          "gl_Position = gl_in[0].gl_Position; EmitVertex();");
    const auto computes = [&](const std::string& name) {
        return contains(scratch_.whittle("dis " + name).out, "OpFAdd");
    };
    EXPECT_EQ(build("a.vert a.geom").err, "");
    EXPECT_FALSE(computes("a.vert.spv"));
    EXPECT_TRUE(computes("a.geom.spv"));
    EXPECT_EQ(build("a.vert a.geom --zero-to-one-depth").err, "");
    EXPECT_FALSE(computes("a.geom.spv"));
}

}  // namespace
}  // namespace whittle::testing
