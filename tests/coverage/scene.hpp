// Draws triangles with a fragment shader, and reads every sample back.
#pragma once

#include "script/run.hpp"

#include <random>

namespace whittle::testing {

inline constexpr unsigned kSide = 8;

struct Triangle {
    std::array<std::array<int, 2>, 3> corners;  ///< in 256ths of a pixel
    float depth = 0;
};

/// Inside the viewport, at different depths.
std::vector<Triangle> random_triangles(std::mt19937& random, unsigned count);
/// One that covers every sample.
std::vector<Triangle> whole_view();

/// A shader with `COVERAGE`, the output `o`, and `note(uvec4)`, which appends to a log. It may declare the
/// inputs `vec2 place` at location 0, `flat uint triangle` at 1 and `mat2 turn` at 2.
std::string fragment(const std::string& text, bool has_coverage = true);

struct Scene {
    std::vector<Triangle> triangles;
    unsigned samples = 4;
    std::string shader;
    std::string state{};  ///< more lines of the pipeline
    unsigned repeats = 1;
};

inline constexpr const char* kDepthTest = "DEPTH\nTEST on\nWRITE on\nCOMPARE_OP less_or_equal\nEND\n";
/// Its result depends on the order of the triangles.
inline constexpr const char* kBlend = "BLEND\nDST_COLOR_FACTOR src_alpha\nDST_ALPHA_FACTOR one\nEND\n";

struct Drawn {
    std::vector<std::array<float, 4>> samples;        ///< by row, column and sample
    std::vector<std::array<std::uint32_t, 4>> notes;  ///< sorted
};

enum class Mode : std::uint8_t { Native, Emulated, EmulatedAndOptimized };

Drawn draw(const Scene& scene, Mode mode = Mode::Native, const vulkan::Device* device = nullptr);

/// GLSL of a fragment shader, or SPIR-V text.
spirv::Words compile(const std::string& source, const driver::InputOptions& options = {});

}  // namespace whittle::testing
