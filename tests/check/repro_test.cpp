// Scripts as the inputs of a check, and as what it leaves.
#include "check/repro.hpp"

#include "check/scripted.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

using testing::contains;

struct Twins {
    const char* name;
    const char* source;  ///< WRONG is 0 in one, and 1 in the other
    const char* place;

    Shader compile(bool is_wrong, std::uint32_t vulkan_minor) const {
        glsl::Options options;
        options.macros = {{"WRONG", is_wrong ? "1" : "0"}};
        const glsl::Result result = glsl::compile("#version 450\n" + std::string(source), name, options,
                                                  {spirv::Api::Vulkan, vulkan_minor});
        if (!result.ok()) throw std::logic_error(to_string(result.diagnostics.back()));
        return {name, result.words};
    }
};

constexpr Twins kTwins[] = {
    {"buffer.comp",
     "layout(push_constant) uniform P { int k; }; layout(binding = 1) buffer B { int b[8]; } parts[2];"
     "void main() { parts[1].b[3] = k + (k == 4711 ? WRONG : 0); }",
     "b[3]"},
    {"image.comp",
     "layout(binding = 0) uniform samplerCubeArray cubes; layout(binding = 1, rgba16f) uniform image2D "
     "target;"
     "void main() { imageStore(target, ivec2(2, 1), textureLod(cubes, vec4(1, 0.1, 0.1, WRONG), 0)); }",
     "texel(2, 1, 0)"},
    {"position.vert",
     "layout(location = 0) in mat2 m; void main() { gl_Position = vec4(m[1], m[0].x + (gl_InstanceIndex == 5 "
     "? WRONG : 0), 1); }",
     "Position[2]"},
    {"block.vert",
     "layout(location = 1) in double d; layout(location = 2) out Block { vec3 unset; flat dvec3 wide[2]; } o;"
     "void main() { o.wide[1].z = d + WRONG; }",
     "location 6, component 0"},
    {"derivative.frag",
     "layout(location = 0) in vec2 uv; layout(location = 1) out vec4 color;"
     "void main() { color = vec4(WRONG == 1 ? dFdyFine(uv.x) : dFdxFine(uv.x)); }",
     "location 1, component 0"},
    {"discard.frag",
     "layout(location = 0) flat in int k; void main() { gl_FragDepth = 0.5; if (gl_FrontFacing && k == 99 + "
     "WRONG) discard; }",
     "at its end"},
};

bool passes(const std::string& text, const vulkan::Device* device) {
    driver::Diagnostics warnings;
    script::RunOptions options;
    options.device = device;
    return script::run(script::parse(text, "repro.amber", {}, warnings), options).passed();
}

/// The script must fail, and pass once the first shader stands in place of the second.
void expect_repeated(const Shader& a, const Shader& b, const Report& report, bool found_on_device,
                     const vulkan::Device* device) {
    EXPECT_FALSE(passes(write_repro(a, b, {}, report, found_on_device), device));
    EXPECT_TRUE(passes(write_repro(a, a, {}, report, found_on_device), device));
}

std::string place_of(const Report& report) {
    return report.difference ? report.difference->resource + report.difference->member : "none";
}

TEST(Repro, RepeatsADifferenceOnTheCpu) {
    for (const Twins& twins : kTwins) {
        SCOPED_TRACE(twins.name);
        const Shader a = twins.compile(false, 2);
        const Shader b = twins.compile(true, 2);
        const Report report = check_on_cpu(a, b, {});
        ASSERT_TRUE(contains(place_of(report), twins.place));
        expect_repeated(a, b, report, false, nullptr);
    }
}

using ReproOnDevice = testing::OnDevice;

TEST_F(ReproOnDevice, EachStageIsCheckedAndRepeatedOnBothBackEnds) {
    VulkanBackend backend(device(), 20);
    for (const Twins& twins : kTwins) {
        SCOPED_TRACE(twins.name);
        const Shader a = twins.compile(false, 0);
        const Shader b = twins.compile(true, 0);
        EXPECT_EQ(check(a, a, backend, {}).verdict, Verdict::Same);
        const Report report = check(a, b, backend, {});
        ASSERT_TRUE(contains(place_of(report), twins.place));
        expect_repeated(a, b, report, true, &device());
        expect_repeated(a, b, report, true, nullptr);
    }
}

struct Files : testing::Scratch {
    Files() {
        write("a.comp", source(kWords, "dst[i] = src[i] * 2;"));
        write("same.comp", source(kWords, "dst[i] = src[i] << 1;"));
        write("wrong.comp", source(kWords, "dst[i] = src[i] * 2 + uint(src[i] == 9);"));
        // The COPY hides what the RUN wrote.
        write("s.amber",
              "#!amber\nSHADER compute k GLSL FILE a.comp\nBUFFER in DATA_TYPE uint32 SIZE 64 SERIES_FROM 0 "
              "INC_BY 3\n"
              "BUFFER out DATA_TYPE uint32 SIZE 64 FILL 0\nPIPELINE compute p\nATTACH k\n"
              "BIND BUFFER in AS storage DESCRIPTOR_SET 0 BINDING 0\nBIND BUFFER out AS storage "
              "DESCRIPTOR_SET 0 BINDING 1\n"
              "END\nRUN p 1 1 1\nCOPY in TO out\n");
    }

    void expect_verdicts(const std::string& command) const {
        EXPECT_TRUE(contains(whittle(command + " a.comp same.comp --script s.amber").out, "same in 1 run "));
        const testing::Ran ran = whittle(command + " a.comp wrong.comp --script s.amber");
        EXPECT_EQ(ran.status, 1);
        EXPECT_TRUE(contains(
            ran.err, "after s.amber:10, out, byte 12, element 3: 18 (0x00000012) from a.comp, but 19"));
        EXPECT_FALSE(exists("a.comp.repro.amber"));
    }
};

TEST(ScriptedCheck, ComparesAfterEachRun) {
    const Files files;
    files.expect_verdicts("check");
    files.write("idle.comp", source(kWords, ""));
    EXPECT_EQ(files.whittle("check idle.comp --script s.amber").status, 3);
    EXPECT_EQ(files.whittle("check a.comp --script s.amber --shader q").status, 1);
    EXPECT_EQ(files.whittle("check a.comp --shader k").status, 2);
}

TEST_F(ReproOnDevice, AScriptIsCheckedAndTimed) {
    const Files files;
    files.expect_verdicts("check --on vulkan");
    files.expect_verdicts("bench --samples 3");
}

TEST(Repro, IsSavedWhereTheMessageSays) {
    const Files files;
    EXPECT_TRUE(contains(files.whittle("check ./a.comp wrong.comp").err,
                         "`whittle run a.comp.repro.amber` repeats it"));
    EXPECT_TRUE(contains(files.whittle("run a.comp.repro.amber").err, "has 19 at byte"));
    EXPECT_EQ(files.whittle("check a.comp same.comp --script a.comp.repro.amber").status, 0);
    EXPECT_TRUE(contains(files.whittle("check a.comp wrong.comp --save r.amber --json").out,
                         "\"saved\": \"r.amber\""));
    EXPECT_EQ(files.whittle("run r.amber").status, 1);
    EXPECT_EQ(files.whittle("check a.comp wrong.comp --save wrong.comp").status, 2);
}

}  // namespace
}  // namespace whittle::check
