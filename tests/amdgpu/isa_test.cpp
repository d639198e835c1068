// From GLSL to machine code: what is narrowed, what is not wasted, and the command.
#include "amdgpu/report.hpp"
#include "assembly.hpp"
#include "common/scratch.hpp"
#include "glsl/compile.hpp"

#include <nlohmann/json.hpp>

namespace whittle::amdgpu {
namespace {

using testing::contains;

/// The body is on line 20.
std::string fragment(const std::string& body, const std::string& globals = "") {
    return R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_AMD_gpu_shader_half_float_fetch : require
#extension GL_AMD_texture_gather_bias_lod : require
#extension GL_ARB_sparse_texture_clamp : require
#include <whittle/assume.glsl>
layout(binding = 0) uniform sampler2D tex;
layout(binding = 1) uniform sampler2DShadow depth;
)" + globals +
           R"(
layout(binding = 3) uniform Job { f16vec2 pair; uint packed; ivec2 at; } job;
layout(location = 0) in f16vec2 uv;
layout(location = 1) in float16_t bias;
layout(location = 2) in float16_t least;
layout(location = 3) in float z;
layout(location = 4) in vec2 wide;
layout(location = 5) in mediump vec2 loose;
layout(location = 6) flat in ivec2 texel;
layout(location = 0) out vec4 c;
void main() {
)" + body + "\n}\n";
}

constexpr const char* kHalves = "layout(binding = 2) uniform f16sampler2D halves;";

spirv::Words compile(const std::string& body, const std::string& globals = kHalves) {
    glsl::Options options;
    options.debug_info = true;
    const glsl::Result result =
        glsl::compile(fragment(body, globals), "a.frag", options, {spirv::Api::Vulkan, 1});
    if (!result.ok()) throw Error(result.diagnostics.at(0));
    return result.words;
}

/// "a16", "g16" and the operands that keep them off.
std::string narrowing(const std::string& body, const Options& options = {}) {
    const ImageUse use = lower(compile(body), options).images.at(0);
    std::string text = std::string(use.form.a16 ? "a16 " : "") + (use.form.g16 ? "g16 " : "");
    for (const char* operand : use.wide) text += std::string("!") + operand + ' ';
    return text;
}

TEST(Narrowing, NeedsEveryOperandToBeExact) {
    EXPECT_EQ(narrowing("c = texture(tex, uv, bias);"), "a16 ");
    EXPECT_EQ(narrowing("c = texture(tex, uv, z);"), "!bias ");
    EXPECT_EQ(narrowing("c = texture(tex, uv, 1.5);"), "a16 ");
    EXPECT_EQ(narrowing("c = texture(tex, uv, 0.1);"), "!bias ");
    EXPECT_EQ(narrowing("c = textureLod(tex, uv, 2049.0);"), "!lod ");
    EXPECT_EQ(narrowing("c = texture(tex, vec2(uv) * 0.5);"), "!s !t ");
    EXPECT_EQ(narrowing("c = texture(tex, uv * 0.5hf);"), "a16 ");
    EXPECT_EQ(narrowing("c = texture(tex, z > 0.0 ? -vec2(uv) : unpackHalf2x16(job.packed));"), "a16 ");
    EXPECT_EQ(narrowing("c = texture(tex, z > 0.0 ? vec2(uv) : wide);"), "!s !t ");
    EXPECT_EQ(
        narrowing(
            "vec2 p = uv; for (int i = 0; i < texel.x; i++) { c += textureLod(tex, p, 1.0); p += wide; }"),
        "!s !t ");
    EXPECT_EQ(narrowing("c = textureLod(tex, uv, float(texel.x & 7));"), "a16 ");
    EXPECT_EQ(narrowing("c = textureLod(tex, uv, float(texel.x & 4095));"), "!lod ");
    EXPECT_EQ(narrowing("c = textureProj(tex, vec3(uv, bias));"), "!s !t ");
    // The offset and the reference stay at 32 bits, and keep nothing else there.
    EXPECT_EQ(narrowing("c = vec4(textureOffset(depth, vec3(uv, z), ivec2(1, -2), bias));"), "a16 ");
    EXPECT_EQ(narrowing("c = texture(halves, uv, bias);"), "a16 ");
}

TEST(Narrowing, TakesIntegersByTheirRange) {
    EXPECT_EQ(narrowing("c = texelFetch(tex, texel, 0);"), "!s !t ");
    EXPECT_EQ(narrowing("c = texelFetch(tex, texel & 0xFFFF, 0);"), "a16 ");
    EXPECT_EQ(narrowing("c = texelFetch(tex, texel & ivec2(0xFFFF, 0x1FFFF), 0);"), "!t ");
    EXPECT_EQ(narrowing("c = texelFetch(tex, (texel & 255) - ivec2(0, 1), 0);"), "!t ");
    EXPECT_EQ(narrowing("c = texelFetch(tex, texel & 255, job.at.x);"), "!mip ");
    EXPECT_EQ(narrowing("c = texelFetchOffset(tex, texel & 0xFFFF, 0, ivec2(1));"), "!s !t ");
    EXPECT_EQ(narrowing("c = texelFetch(tex, u16vec2(texel), 0);"), "a16 ");
    EXPECT_EQ(narrowing("ASSUME(all(lessThan(uvec2(texel), uvec2(4096)))); c = texelFetch(tex, texel, 0);"),
              "a16 ");
    EXPECT_EQ(
        narrowing("ivec2 p = texel; if (all(lessThan(uvec2(p), uvec2(4096)))) c = texelFetch(tex, p, 0);"),
        "a16 ");
}

TEST(Narrowing, GradientsHaveAFlagOfTheirOwnFromGfx10) {
    EXPECT_EQ(narrowing("c = textureGrad(tex, wide, uv, job.pair);"), "g16 !s !t ");
    EXPECT_EQ(narrowing("c = textureGrad(tex, uv, uv, wide);"), "a16 !dsdv !dtdv ");
    EXPECT_EQ(narrowing("c = textureGrad(tex, wide, uv, job.pair);", {"gfx900"}), "!s !t ");
    EXPECT_EQ(narrowing("c = textureGrad(tex, uv, uv, wide);", {"gfx900"}), "!dsdv !dtdv ");
    EXPECT_EQ(narrowing("c = textureGrad(tex, uv, uv, job.pair);", {"gfx900"}), "a16 g16 ");
}

TEST(Narrowing, MediumpIsNarrowedOnlyOnRequest) {
    Options relaxed;
    relaxed.narrows_relaxed = true;
    EXPECT_EQ(narrowing("c = texture(tex, loose);"), "!s !t ");
    EXPECT_EQ(narrowing("c = texture(tex, loose);", relaxed), "a16 ");
    EXPECT_EQ(narrowing("c = texture(tex, loose, z);", relaxed), "!bias ");
}

struct Pinned {
    const char* instruction;
    const char* body;
    std::size_t wide_registers;
    std::size_t narrow_registers;
};

// GLSL has no gather with a bias and a compare or a clamp, so those two are spelled as SPIR-V.
constexpr Pinned kPinned[] = {
    {"image_sample_b", "c = texture(tex, UV, bias);", 3, 2},
    {"image_sample_c_b", "c = vec4(texture(depth, vec3(UV, z), bias));", 4, 3},
    {"image_sample_b_cl", "c = textureClampARB(tex, UV, least, bias);", 4, 3},
    {"image_sample_b_o", "c = textureOffset(tex, UV, ivec2(1, -2), bias);", 4, 3},
    {"image_gather4_b", "c = textureGather(tex, UV, 1, bias);", 3, 2},
    {"image_gather4_c_b", "c = gather_c_b(depth, UV, z, 1, bias);", 4, 3},
    {"image_gather4_b_cl", "c = gather_b_cl(tex, UV, 1, 0x81, bias, least);", 4, 3},
    {"image_gather4_b_o", "c = textureGatherOffset(tex, UV, ivec2(1, -2), 1, bias);", 4, 3},
};
// The coordinates arrive as the low halves of two registers.
constexpr const char* kPinnedGlobals = R"(
    #define UV vec2(unpackHalf2x16(texel.x).x, unpackHalf2x16(texel.y).x)
    spirv_instruction(id = 97) vec4 gather_c_b(sampler2DShadow s, vec2 p, float z, spirv_literal int mask, float bias);
    spirv_instruction(id = 96) vec4 gather_b_cl(sampler2D s, vec2 p, int channel, spirv_literal int mask, float bias, float least);)";

struct Waste {
    std::ptrdiff_t joins = 0;
    std::ptrdiff_t descriptor_moves = 0;
};

class Isa : public WithLlvm {
protected:
    std::vector<Line> lines(const spirv::Words& words, const Options& options, Selector selector) {
        return lines_of(llvm.compile(lower(words, options).ir, options.gpu, selector).assembly);
    }
    static Waste waste(const std::vector<Line>& code) {
        return {std::ranges::count_if(code, joins_halves),
                std::ranges::count_if(code, moves_scalar_register)};
    }
};

TEST_F(Isa, TheBiasNeedsNoFillerAndNoDescriptorMoves) {
    for (const Pinned& pinned : kPinned) {
        const spirv::Words words = compile(pinned.body, kPinnedGlobals);
        for (const Selector selector : kSelectors) {
            for (const bool narrows : {true, false}) {
                SCOPED_TRACE(std::string(pinned.body) + (selector == Selector::Dag ? " dag" : " global") +
                             (narrows ? "" : " --no-a16"));
                const std::vector<Line> code = lines(words, {"gfx1030", {}, narrows}, selector);
                const auto image =
                    std::ranges::find(code, pinned.instruction, [](const Line& line) { return line[0]; });
                ASSERT_NE(image, code.end());
                EXPECT_EQ(registers_in((*image)[2]).size(),
                          narrows ? pinned.narrow_registers : pinned.wide_registers);
                EXPECT_EQ(image->back() == "a16", narrows);
                EXPECT_EQ((*image)[3] + (*image)[4], "s[0:7]s[8:11]");
                EXPECT_EQ(waste(code).joins, narrows ? 1 : 0);  // of s and t
                EXPECT_EQ(waste(code).descriptor_moves, 0);
            }
        }
    }
}

/// docs/amdgpu.md has these figures.
TEST_F(Isa, ANaiveLoweringHasBothWastes) {
    Options naive;
    naive.is_naive = true;
    for (const Pinned& pinned : kPinned) {
        for (const Selector selector : kSelectors) {
            const Waste found = waste(lines(compile(pinned.body, kPinnedGlobals), naive, selector));
            EXPECT_EQ(found.joins, selector == Selector::Dag ? 1 : 2) << pinned.instruction;
            EXPECT_EQ(found.descriptor_moves, 12) << pinned.instruction;
        }
    }
}

TEST_F(Isa, HalvesThatComeInOneWordAreNotJoinedAgain) {
    for (const Selector selector : kSelectors) {
        EXPECT_EQ(
            waste(lines(compile("c = texture(tex, unpackHalf2x16(uint(texel.x)), bias);"), {}, selector))
                .joins,
            0);
        EXPECT_EQ(waste(lines(compile("c = texelFetch(tex, texel & 4095, 0);"), {}, selector)).joins,
                  3);  // two are the masks
    }
}

TEST_F(Isa, EachGenerationTakesWhatAFragmentShaderDoes) {
    const spirv::Words words = compile(R"(
        if (gl_FrontFacing && dFdx(z) > fwidthFine(wide.y)) discard;
        c = texture(halves, uv) + textureGatherOffsets(tex, wide, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(-3))) + vec4(textureSize(tex, texel.y), textureQueryLod(tex, wide));
        c += interpolateAtOffset(z, wide) + gl_FragCoord + float(gl_SampleMaskIn[0] + gl_PrimitiveID) + atan(wide.x, z);
        gl_FragDepth = c.x;)");
    for (const char* gpu : kGpus) {
        for (const Selector selector : kSelectors) {
            const Lowered lowered = lower(words, {gpu});
            const Compiled compiled = llvm.compile(lowered.ir, gpu, selector);
            EXPECT_TRUE(contains(compiled.assembly, "exp mrt0"));
            EXPECT_TRUE(contains(compiled.assembly, "exp mrtz"));
            EXPECT_EQ(compiled.scratch_bytes, 0U);
            EXPECT_TRUE(contains(to_code_object(lowered, compiled, llvm), R"("kind":"primitive_mask")"));
        }
    }
}

TEST_F(Isa, TheCommandReportsAndWrites) {
    const testing::Scratch scratch;
    scratch.write("a.frag", fragment("c = texture(tex, uv, bias) + texture(tex, uv, z);"));
    const testing::Ran text = scratch.whittle("isa a.frag --gpu gfx1030 --isel global -o a.o");
    EXPECT_EQ(text.status, 0) << text.err;
    EXPECT_TRUE(contains(
        text.out,
        "a.frag:20: image_sample_b 2d, A16\n;     0: low bias, high undefined\n;     1: low s, high t"));
    EXPECT_TRUE(contains(text.out, "kept at 32 bits by bias"));
    EXPECT_TRUE(scratch.read("a.o").starts_with("\177ELF"));
    EXPECT_TRUE(llvm.assemble(text.out, "gfx1030").starts_with("\177ELF"));

    const auto json = nlohmann::json::parse(scratch.whittle("isa a.frag --json").out);
    const auto plain = nlohmann::json::parse(scratch.whittle("isa a.frag --json --no-a16").out);
    EXPECT_EQ(json["registers"][1].dump(),
              R"({"binding":0,"kind":"sampler","name":"tex","set":0,"sgpr":8,"size":4})");
    EXPECT_EQ(json["images"][0]["a16"], true);
    EXPECT_EQ(plain["images"][0]["a16"], false);
    EXPECT_EQ(json["images"][1]["kept_wide_by"][0], "bias");
}

TEST(IsaCommand, NeedsLlvmOnlyForMachineCode) {
    const testing::Scratch scratch;
    scratch.write("a.frag", fragment("c = texture(tex, uv);"));
    const std::string without = "WHITTLE_LLVM=nowhere " + testing::Scratch::program();
    const testing::Ran missing = scratch.shell(without + " isa a.frag -o a.o");
    EXPECT_EQ(missing.status, 3);
    EXPECT_TRUE(contains(missing.err, "apt install llvm-19"));
    EXPECT_FALSE(scratch.exists("a.o"));
    EXPECT_TRUE(contains(scratch.shell(without + " isa a.frag --emit-llvm").out,
                         "llvm.amdgcn.image.sample.2d.v4f32.f16"));
}

TEST(IsaCommand, TakesHalfFloatFetches) {
    const testing::Scratch scratch;
    scratch.write("a.frag", fragment("c = texture(halves, uv, bias);", kHalves));
    EXPECT_TRUE(contains(scratch.whittle("isa a.frag --emit-llvm").out, "image.sample.b.2d.v4f16.f16.f16"));
}

TEST(IsaCommand, NamesWhatItCannotDo) {
    const testing::Scratch scratch;
    scratch.write("a.frag", fragment("c = vec4(interpolateAtSample(z, 1));"));
    scratch.write("a.vert", "#version 450\nvoid main() {}\n");
    const testing::Ran feature = scratch.whittle("isa a.frag");
    EXPECT_EQ(feature.status, 3);
    EXPECT_TRUE(contains(feature.err, "a.frag:20: error: cannot lower interpolateAtSample"));
    for (const char* declaration : {"layout(pixel_center_integer) in vec4 gl_FragCoord; const float k = 1.0;",
                                    "layout(location = 0) uniform float k = 1.0;"}) {
        scratch.write("gl.frag", "#version 450\n" + std::string(declaration) +
                                     "void main() { gl_FragDepth = gl_FragCoord.x * k; }");
        EXPECT_EQ(scratch.whittle("isa gl.frag --target-env=opengl --emit-llvm").status, 3) << declaration;
    }
    EXPECT_EQ(scratch.whittle("isa a.vert").status, 3);
    EXPECT_EQ(scratch.whittle("isa a.frag --gpu gfx803").status, 2);
    EXPECT_EQ(scratch.whittle("isa a.frag --isel fast").status, 2);
    EXPECT_EQ(scratch.whittle("isa a.frag --entry other").status, 1);
    EXPECT_NE(scratch.whittle("isa a.frag --emit-llvm -o a.frag").status, 0);
}

}  // namespace
}  // namespace whittle::amdgpu
