// whittle link, and check, cost and bench on a pipeline, as a user runs them.
#include "cli/program.hpp"
#include "spirv/reflect.hpp"

#include <cstring>

namespace whittle::testing {
namespace {

class LinkCommand : public Program {
protected:
    LinkCommand() {
        write("a.vert",
              "#version 450\nlayout(location = 0) in vec4 at;\nlayout(location = 0) out vec2 uv;\n#include "
              "\"fog.glsl\"\n"
              "void main() { gl_Position = at; uv = at.xy; fog = at.z; }\n");
        write("fog.glsl", "\nlayout(location = 1) out float fog;\n");
        fragment("layout(location = 1) in float fog;");
    }

    void fragment(const std::string& fog, const std::string& use = "fog") const {
        write("b.frag", "#version 450\nlayout(location = 0) in vec2 uv;\n" + fog +
                            "\nlayout(location = 0) out vec4 colour;\n"
                            "void main() { colour = vec4(uv, " +
                            use + ", 1); }\n");
    }

    spirv::Reflection reflect(const std::string& name) const {
        const std::string bytes = read(name);
        spirv::Words words(bytes.size() / 4);
        std::memcpy(words.data(), bytes.data(), bytes.size());
        return spirv::reflect(words);
    }
};

TEST_F(LinkCommand, WritesEachStage) {
    succeeds("link b.frag a.vert --out-dir out -MF out.d");
    EXPECT_EQ(reflect("out/b.frag.spv").entry_points[0].inputs.at(0).name, "uv_fog");
    EXPECT_TRUE(contains(read("out.d"), "fog.glsl"));
    succeeds("link out/a.vert.spv out/b.frag.spv --header both");
    EXPECT_TRUE(contains(read("both.h"), "both_vert[]") && contains(read("both.h"), "both_frag[]"));
    exits(2, "link out/a.vert.spv out/b.frag.spv --out-dir out", "would replace an input");
    exits(0, "link a.vert b.frag --explain", "fog.glsl:2: note: 'fog' is now at location 0.z");
}

TEST_F(LinkCommand, NamesBothPlacesOfAMismatchAndWritesNothing) {
    fragment("layout(location = 1) flat in int fog;");
    exits(
        1, "link a.vert b.frag",
        "b.frag:3: error: the input 'fog' at location 1 is int, but the output 'fog' (fog.glsl:2) is float");
    fragment("layout(location = 2) in float fog;");
    exits(1, "link a.vert b.frag",
          "b.frag:3: error: the input 'fog' at location 2 has no output in a.vert: the one of that name "
          "(fog.glsl:2) is at location 1");
    write("c.frag",
          "#version 450\nlayout(location = 0, component = 1) in float v;\nlayout(location = 0) out float "
          "c;\nvoid main() { c = v; }\n");
    exits(1, "link a.vert c.frag",
          "c.frag:2: error: the input 'v' at location 0, component 1 overlaps only a part of the output 'uv' "
          "(a.vert:3)");
    EXPECT_FALSE(exists("a.vert.spv"));
    fragment("layout(location = 2) in float fog;", "0");
    exits(0, "link a.vert b.frag", "warning: the input 'fog'");
}

TEST_F(LinkCommand, RefusesWhatIsNoPipeline) {
    exits(1, "link a.vert a.comp", "a.comp: error: it is no stage of a graphics pipeline");
    exits(1, "link a.vert a.vert", "it is a vertex shader, and so is a.vert");
    write("a.tese", "#version 450\nlayout(triangles) in;\nvoid main() {}\n");
    exits(1, "link a.vert a.tese b.frag", "cannot come right after a vertex shader");
    exits(2, "link a.vert b.frag --attachment 0=xy", "--attachment");
    exits(2, "link a.vert b.frag --hoist", "not a pipeline");
}

/// The offsets are std140's for { vec3 shift; float scale; mat4 view; } and then { float gain; vec2 tint; }.
TEST_F(LinkCommand, AnOpenGlProgramMatchesByNameAndHasOneBlock) {
    write("gl.vert",
          "#version 330\nuniform vec3 shift; uniform float scale = 2.0; uniform mat4 view;\nin vec4 at; out "
          "float a, b;\n"
          "void main() { gl_Position = view * at; a = at.x * scale; b = at.y + shift.x; }\n");
    write("gl.frag",
          "#version 330\nuniform float gain; uniform float scale; uniform vec2 tint;\nin float b; out vec4 "
          "colour;\n"
          "void main() { colour = vec4(b * gain, scale, tint); }\n");
    succeeds("link --opengl gl.vert gl.frag");
    const spirv::reflection::Descriptor vertex = reflect("gl.vert.spv").descriptors.at(0);
    const spirv::reflection::Descriptor block = reflect("gl.frag.spv").descriptors.at(0);
    EXPECT_EQ(vertex.binding, block.binding);
    std::map<std::string, std::uint32_t> offsets;
    for (const spirv::reflection::Field& member : block.type.members) {
        offsets[member.name] = member.offset.value_or(0);
        EXPECT_EQ(member.initial.size(), member.name == "scale" ? 1U : 0U);
    }
    EXPECT_EQ(offsets, (std::map<std::string, std::uint32_t>{{"scale", 12}, {"gain", 80}, {"tint", 88}}));
    EXPECT_EQ(reflect("gl.frag.spv").entry_points[0].inputs.at(0).name, "b");
    EXPECT_TRUE(contains(succeeds("check --opengl gl.vert gl.frag"), "same"));
    succeeds("link --opengl gl.frag gl.vert --header both");
    EXPECT_TRUE(contains(read("both.h"), "both_uniforms[96] = {"));
    EXPECT_TRUE(contains(read("both.h"), "0x00, 0x00, 0x00, 0x40,\n};"));
}

TEST_F(LinkCommand, WarningsCanBeHiddenOrMadeErrors) {
    write("spare.frag",
          "#version 450\nlayout(location = 9) in float spare; layout(location = 0) out vec4 colour;\n"
          "void main() { colour = vec4(1); }\n");
    exits(1, "link a.vert spare.frag -Werror", "'spare'");
    EXPECT_FALSE(exists("spare.frag.spv"));
    EXPECT_EQ(whittle("link a.vert spare.frag -w -Werror").err, "");
    EXPECT_TRUE(exists("spare.frag.spv"));
}

TEST_F(LinkCommand, CheckAndCostTakeAPipeline) {
    EXPECT_TRUE(contains(succeeds("check a.vert b.frag"), "same"));
    EXPECT_TRUE(contains(succeeds("check --json --pipeline b.frag a.vert"), "\"verdict\": \"same\""));
    EXPECT_TRUE(contains(succeeds("cost a.vert b.frag"), "locations of varyings: 2 -> 1"));
    exits(3, "check --pipeline a.vert", "a vertex and a fragment shader");
}

TEST_F(LinkCommand, TheCoverageMaskKeepsItsMeaning) {
    fragment("#include <whittle/coverage.glsl>\nlayout(location = 1) centroid in float fog;",
             "fog + whittle_FragmentCoverageMask[0]");
    EXPECT_TRUE(contains(succeeds("check a.vert b.frag"), "same"));
    succeeds("link a.vert b.frag --coverage=emulate");
    succeeds("build b.frag --coverage=emulate -o apart.spv");
    const auto records = [&](const std::string& name) {
        return shell(program() + " dis " + name + " | grep 'whittle\\.'").out;
    };
    EXPECT_NE(records("apart.spv"), "");
    EXPECT_EQ(records("b.frag.spv"), records("apart.spv"));
}

TEST_F(LinkCommand, BenchTakesAPipeline) {
    const Ran ran = whittle("bench a.vert b.frag --samples 2 --json");
    if (ran.status == 3) GTEST_SKIP() << ran.err;
    EXPECT_TRUE(contains(ran.out, "median_ns")) << ran.err;
}

}  // namespace
}  // namespace whittle::testing
