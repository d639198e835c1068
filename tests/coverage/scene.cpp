#include "scene.hpp"

#include "driver/build.hpp"

#include <algorithm>
#include <cstring>

namespace whittle::testing {
namespace {

constexpr const char* kVertexShader = R"(#version 450
layout(location = 0) in vec3 corner;
layout(location = 0) out vec2 place;
layout(location = 1) flat out uint triangle;
layout(location = 2) out mat2 turn;
void main() {
    place = corner.xy / 256;
    triangle = gl_VertexIndex / 3;
    turn = mat2(place, -place.y, place.x);
    gl_Position = vec4(place / 4 - 1, corner.z, 1);
})";

constexpr const char* kReader = R"(
layout(binding = 1) buffer Out { vec4 all_samples[]; };
void main() {
    uvec3 at = gl_GlobalInvocationID;
    all_samples[(at.y * 8 + at.x) * gl_NumWorkGroups.z + at.z] = texelFetch(frame, ivec2(at), int(at.z));
})";

std::string script_text(const Scene& scene) {
    const std::string samples = std::to_string(scene.samples);
    std::string text =
        "#!amber\nSHADER vertex v GLSL\n" + std::string(kVertexShader) + "\nEND\nSHADER fragment f GLSL\n" +
        scene.shader + "\nEND\nSHADER compute c GLSL\n#version 450\nlayout(binding = 0) uniform sampler2D" +
        (scene.samples > 1 ? "MS" : "") + " frame;" + kReader +
        "\nEND\nBUFFER out DATA_TYPE vec4<float> SIZE " + std::to_string(kSide * kSide * scene.samples) +
        " FILL 0\nBUFFER log DATA_TYPE vec4<uint32> SIZE 8192 FILL 0\n"
        "BUFFER corners DATA_TYPE vec4<float> DATA";
    for (const Triangle& triangle : scene.triangles) {
        for (const auto& [x, y] : triangle.corners)
            text += ' ' + std::to_string(x) + ' ' + std::to_string(y) + ' ' + std::to_string(triangle.depth) +
                    " 1";
    }
    return text + " END\nIMAGE frame FORMAT R32G32B32A32_SFLOAT DIM_2D WIDTH 8 HEIGHT 8 SAMPLES " + samples +
           "\nSAMPLER nearest\nPIPELINE graphics g\nATTACH v\nATTACH f\nFRAMEBUFFER_SIZE 8 8\n"
           "VERTEX_DATA corners LOCATION 0\nBIND BUFFER frame AS color LOCATION 0\n"
           "BIND BUFFER log AS storage DESCRIPTOR_SET 0 BINDING 0\n" +
           scene.state +
           "END\nPIPELINE compute read\nATTACH c\n"
           "BIND BUFFER frame AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 0\n"
           "BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\nCLEAR g\nREPEAT " +
           std::to_string(scene.repeats) + "\nRUN g DRAW_ARRAY AS TRIANGLE_LIST\nEND\nRUN read 8 8 " +
           samples + '\n';
}

}  // namespace

std::vector<Triangle> random_triangles(std::mt19937& random, unsigned count) {
    std::vector<Triangle> triangles(count);
    for (unsigned i = 0; i < count; ++i) {
        for (auto& corner : triangles[i].corners) {
            for (int& side : corner) side = static_cast<int>(random() % (256 * kSide));
        }
        triangles[i].depth = static_cast<float>(random() % 4 * count + i) / 64;
    }
    return triangles;
}

std::vector<Triangle> whole_view() { return {{{{{0, 0}, {512 * kSide, 0}, {0, 512 * kSide}}}}}; }

std::string fragment(const std::string& text, bool has_coverage) {
    return std::string(
               "#version 450\n#extension GL_ARB_post_depth_coverage : enable\n"
               "#extension GL_EXT_demote_to_helper_invocation : enable\n") +
           (has_coverage
                ? "#include <whittle/coverage.glsl>\n#define COVERAGE whittle_FragmentCoverageMask[0]\n"
                : "#define COVERAGE gl_SampleMaskIn[0]\n") +
           "layout(location = 0) out vec4 o;\nlayout(binding = 0) buffer Log { uvec4 count, notes[]; };\n"
           "#define note(what) if (!gl_HelperInvocation) notes[atomicAdd(count.x, 1)] = what\n"
           "#define PIXEL (uint(gl_FragCoord.y) * 8 + uint(gl_FragCoord.x))\n" +
           text + '\n';
}

Drawn draw(const Scene& scene, Mode mode, const vulkan::Device* device) {
    driver::Diagnostics warnings;
    driver::InputOptions options;
    if (mode != Mode::Native) options.coverage = driver::Coverage::Emulate;
    script::Script script = script::parse(script_text(scene), "scene.amber", options, warnings);
    for (script::BoundPipeline& job : script.pipelines) {
        if (job.emulated.empty()) continue;
        const driver::Input input{"emulated", driver::InputKind::Binary, job.emulated, {}, {}};
        driver::BuildOptions build;
        build.input.target = {spirv::Api::Vulkan, 3};
        build.optimize.level = mode == Mode::Emulated ? Level::None : Level::Speed;
        build.optimize.strip = true;
        job.emulated = driver::build(input, build, warnings);
    }
    script::RunOptions run;
    run.device = device;
    const script::Result result = script::run(script, run);
    if (!result.passed()) throw Error(result.failures[0]);

    Drawn drawn;
    drawn.samples.resize(result.buffers[0].size() / 16);
    std::memcpy(drawn.samples.data(), result.buffers[0].data(), result.buffers[0].size());
    std::uint32_t count = 0;
    std::memcpy(&count, result.buffers[1].data(), 4);
    drawn.notes.resize(count);
    for (std::size_t i = 0; i < count; ++i)
        std::memcpy(&drawn.notes[i], &result.buffers[1].at(16 + 16 * i), 16);
    std::ranges::sort(drawn.notes);
    return drawn;
}

spirv::Words compile(const std::string& source, const driver::InputOptions& options) {
    driver::Diagnostics warnings;
    return driver::parse_input(source, "a.frag", options, warnings).words;
}

}  // namespace whittle::testing
