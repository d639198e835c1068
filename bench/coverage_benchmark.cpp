// The time of an emulated coverage mask against plain per-sample shading, and against the other way to
// emulate it: a first pass that records each fragment's mask, for the per-sample pass to look up.
//
//   whittle-bench-coverage [WIDTH HEIGHT]
#include "script/run.hpp"
#include "support/process.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle {
namespace {

struct Scene {
    unsigned width;
    unsigned height;
    unsigned samples;
    unsigned cell;    ///< the side of a pair of triangles, in pixels
    unsigned rounds;  ///< of arithmetic in the shader
};

enum class Way : std::uint8_t { Plain, Replay, Record };

constexpr const char* kScript = R"(#!amber
SHADER vertex v GLSL
#version 450
layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 place;
void main() {{ place = corner; gl_Position = vec4(corner + 0.001 * corner.yx, 0, 1); }}
END
SHADER fragment record GLSL
#version 450
{lists}
void main() {{ slots[PIXEL * 4 + atomicAdd(counts[PIXEL], 1) % 4] = gl_PrimitiveID << 8 | gl_SampleMaskIn[0]; }}
END
SHADER fragment f GLSL
#version 450
{declarations}
layout(location = 0) sample in vec2 place;
layout(location = 0) out vec4 color;
void main() {{
    vec2 z = place;
    for (int i = 0; i < {rounds}; ++i) z = sin(z.yx * 1.5 + place);
    {mask}
    color = vec4(z, bitCount(mask) / 8.0, 0.5);
}}
END
BUFFER counts DATA_TYPE uint32 SIZE {pixels} FILL 0
BUFFER slots DATA_TYPE vec4<uint32> SIZE {pixels} FILL 0
IMAGE frame FORMAT R8G8B8A8_UNORM DIM_2D WIDTH {width} HEIGHT {height} SAMPLES {samples}
PIPELINE graphics shade
ATTACH v
ATTACH f
FRAMEBUFFER_SIZE {width} {height}
BIND BUFFER frame AS color LOCATION 0
{bindings}
END
DERIVE_PIPELINE first FROM shade
ATTACH record
END
)";

std::string script_text(const Scene& scene, Way way) {
    const std::string lists = fmt::format(
        "layout(binding = 0) buffer C {{ uint counts[]; }};\nlayout(binding = 1) buffer S {{ uint slots[]; "
        "}};\n"
        "#define PIXEL (uint(gl_FragCoord.y) * {} + uint(gl_FragCoord.x))",
        scene.width);
    const char* const look_up =
        "uint mask = 0; for (uint i = 0; i < min(counts[PIXEL], 4); ++i) {"
        "uint slot = slots[PIXEL * 4 + i]; if (slot >> 8 == gl_PrimitiveID) mask = slot & 255; }";
    const char* const masks[] = {"int mask = gl_SampleMaskIn[0];",
                                 "int mask = whittle_FragmentCoverageMask[0];", look_up};
    const std::string draw = fmt::format(" DRAW_GRID POS 0 0 SIZE {} {} CELLS {} {}\n", scene.width,
                                         scene.height, scene.width / scene.cell, scene.height / scene.cell);
    const bool records = way == Way::Record;
    return fmt::format(fmt::runtime(kScript), fmt::arg("lists", lists), fmt::arg("rounds", scene.rounds),
                       fmt::arg("declarations", records              ? lists
                                                : way == Way::Replay ? "#include <whittle/coverage.glsl>"
                                                                     : ""),
                       fmt::arg("mask", masks[static_cast<int>(way)]), fmt::arg("width", scene.width),
                       fmt::arg("height", scene.height), fmt::arg("samples", scene.samples),
                       fmt::arg("pixels", records ? scene.width * scene.height : 1),
                       fmt::arg("bindings",
                                "BIND BUFFER counts AS storage DESCRIPTOR_SET 0 BINDING 0\n"
                                "BIND BUFFER slots AS storage DESCRIPTOR_SET 0 BINDING 1")) +
           (records ? "RUN first" + draw : "") + "RUN shade" + draw;
}

/// The sum of the medians of its draws, in microseconds.
double time(const vulkan::Device& device, const Scene& scene, Way way) {
    driver::InputOptions input;
    input.coverage = driver::Coverage::Emulate;
    driver::Diagnostics warnings;
    const script::Script script = script::parse(script_text(scene, way), "scene", input, warnings);
    script::RunOptions options;
    options.device = &device;
    script::Runner runner(script, options);
    const std::vector<std::uint32_t> order(31);
    double sum = 0;
    while (runner.next() != nullptr) {
        runner.time(options, order);  // to warm up
        std::vector<double> times = runner.time(options, order);
        std::ranges::sort(times);
        sum += times[times.size() / 2] / 1000;
        runner.launch();
    }
    return sum;
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) try {
    using namespace whittle;
    prepare_process();
    const auto side = [&](int at, unsigned usual) {
        return argc == 3 ? static_cast<unsigned>(std::stoul(argv[at])) : usual;
    };
    const vulkan::Device device;
    fmt::print("{}, {}\nsamples cell rounds  plain/us  replay  record\n", device.name(), device.driver());
    for (unsigned i = 0; i < 8; ++i) {
        const Scene scene{side(1, 1920), side(2, 1080), i < 4 ? 4U : 8U, i % 4 < 2 ? 60U : 6U,
                          i % 2 == 0 ? 1U : 64U};
        try {
            const double plain = time(device, scene, Way::Plain);
            fmt::print("{:7} {:4} {:6} {:9.1f} {:7.2f} {:7.2f}\n", scene.samples, scene.cell, scene.rounds,
                       plain, time(device, scene, Way::Replay) / plain,
                       time(device, scene, Way::Record) / plain);
        } catch (const Unsupported& reason) {
            fmt::print("{}\n", reason.what());
        }
        std::fflush(stdout);
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
