// What the run on the host cannot see: the order of memory, the hardware's settings, and images' operands.
// The values are those of AMD's ISA guides and register references.
#include "assembly.hpp"
#include "common/scratch.hpp"

#include <nlohmann/json.hpp>

#include <regex>

namespace whittle::amdgpu {
namespace {

using testing::contains;
using Meaning = WithLlvm;

std::string isa(const std::string& stage, const std::string& source, const std::string& flags = "") {
    const testing::Scratch scratch;
    scratch.write("a." + stage, "#version 460\n" + source);
    const testing::Ran ran = scratch.whittle("isa --target-env=vulkan1.3 a." + stage + ' ' + flags);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.out;
}

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
    const std::regex expression(pattern);
    return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::string setting(const std::string& assembly, std::uint32_t address) {
    return matches(assembly, "long\t" + std::to_string(address) + "\n\t.long\t(\\d+)").at(0);
}

constexpr const char* kModel =
    "#pragma use_vulkan_memory_model\n#extension GL_KHR_memory_scope_semantics : require\n";

TEST_F(Meaning, AWaitingLoopLoadsInEachRound) {
    const std::string cases[][3] = {
        {"layout(binding = 0) coherent buffer A { uint a; };", "a", "buffer_load_dword .* glc dlc"},
        {std::string(kModel) + "layout(binding = 0) devicecoherent buffer A { uint a; };", "a",
         "buffer_load_dword .* glc dlc"},
        {"layout(binding = 0, r32ui) coherent uniform uimage2D a;", "imageLoad(a, ivec2(0)).x",
         "image_load .* glc dlc"},
        {std::string(kModel) + "layout(binding = 0, r32ui) devicecoherent uniform uimage2D a;",
         "imageLoad(a, ivec2(0)).x", "image_load .* glc dlc"},
    };
    for (const auto& [declaration, read, instruction] : cases) {
        std::string source = declaration;
        source.append("\nvoid main() { while (").append(read).append(" == 0u) {} }");
        for (const char* selector : {"--isel dag", "--isel global"}) {
            const std::string code = isa("comp", source, selector);
            const std::size_t loop = code.find("Loop Header");
            ASSERT_NE(loop, std::string::npos) << code;
            EXPECT_EQ(matches(code.substr(loop), '(' + instruction + ')').size(), 1U) << code;
        }
    }
}

TEST_F(Meaning, VolatileLoadsAreNotMerged) {
    const std::string code =
        isa("comp", "layout(binding = 0) volatile buffer A { uint a, b; };\nvoid main() { b = a - a; }");
    EXPECT_EQ(matches(code, "(buffer_load_dword)").size(), 2U) << code;
}

TEST_F(Meaning, SomeInterpolationIsAlwaysOn) {
    const std::string code =
        isa("frag", "layout(location = 0) out vec4 c;\nvoid main() { c = gl_FragCoord; }");
    EXPECT_EQ(setting(code, 0x286CC), std::to_string(0xF02));
    EXPECT_EQ(setting(code, 0x286D0), std::to_string(0xF02));
}

TEST_F(Meaning, AFragmentShaderHasItsFloatModeAndItsExports) {
    const std::string source =
        "layout(location = 2) out ivec2 c;\nvoid main() { if (gl_FragCoord.x < 1.0) discard; c = ivec2(1); "
        "gl_FragDepth = 0.5; }";
    EXPECT_EQ(std::stoi(setting(isa("frag", source), 0xB028)) >> 12 & 0xFF, 0xC0);
    const auto map = nlohmann::json::parse(isa("frag", source, "--json"));
    EXPECT_EQ(map["discards"], true);
    EXPECT_EQ(map["exports"].dump(), R"([{"channels":3,"target":"mrt2"},{"channels":1,"target":"mrtz"}])");
    EXPECT_EQ(nlohmann::json::parse(isa("frag", "void main() {}", "--json"))["discards"], false);
    // For no processor in particular, llc does not end.
    EXPECT_TRUE(contains(isa("frag", source, "--emit-llvm --gpu gfx900"), R"("target-cpu"="gfx900")"));
}

TEST_F(Meaning, DenormalsGoByWidth) {
    // FLOAT_MODE has two bits for 32-bit denormals at bit 4, and two for the others at bit 6; 3 keeps them.
    const auto mode = [](const std::string& modes) {
        const std::string code =
            isa("comp",
                "#extension GL_EXT_spirv_intrinsics : require\n"
                "#define KEEP(w) spirv_execution_mode(capabilities = [4464], 4459, w);\n"
                "#define FLUSH(w) spirv_execution_mode(capabilities = [4465], 4460, w);\n" +
                    modes + "\nlayout(binding = 0) buffer B { float a; };\nvoid main() { a *= a; }");
        return std::stoi(matches(code, "FloatMode: (\\d+)").at(0));
    };
    EXPECT_EQ(mode(""), 0xC0);
    EXPECT_EQ(mode("KEEP(16) FLUSH(32)"), 0xC0);
    EXPECT_EQ(mode("KEEP(32)"), 0xF0);
    EXPECT_EQ(mode("KEEP(32) FLUSH(64)"), 0x30);
}

TEST_F(Meaning, TheMapHasTheScratchOffset) {
    const std::string code =
        isa("comp",
            "layout(binding = 0) buffer B { uint b[]; };\n"
            "void main() { uint t[200]; for (uint i = 0; i < b[1]; i++) t[b[i]] = i; b[0] = t[b[2]]; }");
    EXPECT_EQ(matches(code, ";   (s\\d+) +scratch_offset"), matches(code, "s_add_u32 s\\d+, s\\d+, (s\\d+)"));
    EXPECT_TRUE(contains(code, "scratch_offset"));
}

TEST_F(Meaning, ADemotionMakesAHelper) {
    const std::string ir =
        isa("frag",
            "#extension GL_EXT_demote_to_helper_invocation : require\n"
            "layout(location = 0) out float c;\n"
            "void main() { if (gl_FragCoord.x < 1.0) demote; c = dFdx(float(gl_HelperInvocation)); }",
            "--emit-llvm");
    const std::size_t asked = ir.find("call i1 @llvm.amdgcn.live.mask");
    ASSERT_NE(asked, std::string::npos);
    EXPECT_LT(ir.find("call void @llvm.amdgcn.wqm.demote"), asked);
}

/// The channel mask and the address of each image instruction.
std::vector<std::string> operands(const std::string& sampler, const std::string& fetch,
                                  const std::string& flags = "") {
    const testing::Scratch scratch;
    scratch.write("a.ll", isa("frag",
                              "layout(binding = 0) uniform " + sampler +
                                  " t;\nlayout(location = 0) out vec4 c;\n"
                                  "void main() { c = vec4(" +
                                  fetch + "); }",
                              "--emit-llvm --no-a16 " + flags));
    return matches(scratch.shell("opt-19 -S -passes=instsimplify a.ll").out,
                   "call .*@llvm.amdgcn.image.[^(]*\\((.*), <8 x i32>");
}

TEST_F(Meaning, ImageOperands) {
    using List = std::vector<std::string>;
    const std::string place = "float 2.500000e-01, float 5.000000e-01";
    // Each offset has six bits, a byte apart: -2 is 62, and 3 is 768.
    EXPECT_EQ(operands("sampler2D", "textureOffset(t, vec2(0.25, 0.5), ivec2(-2, 3))"),
              List{"i32 15, i32 830, " + place});
    EXPECT_EQ(operands("sampler2D", "textureGather(t, vec2(0.25, 0.5), 2)"), List{"i32 4, " + place});
    EXPECT_EQ(operands("sampler2D", "texture(t, vec2(0.25, 0.5)).ywyw"), List{"i32 10, " + place});
    EXPECT_EQ(operands("sampler2D",
                       "textureGatherOffsets(t, vec2(0.25, 0.5), ivec2[](ivec2(1, 0), ivec2(2, 0), ivec2(0, "
                       "1), ivec2(0, -1)))"),
              (List{"i32 1, i32 1, " + place, "i32 1, i32 2, " + place, "i32 1, i32 256, " + place,
                    "i32 1, i32 16128, " + place}));
    EXPECT_EQ(operands("sampler2DShadow", "texture(t, vec3(0.25, 0.5, 1.0), 2.0)"),
              List{"i32 1, float 2.000000e+00, float 1.000000e+00, " + place});
    EXPECT_EQ(operands("sampler1D", "texture(t, 0.25)", "--gpu gfx900"), List{"i32 15, " + place});
    EXPECT_EQ(operands("sampler1DArray", "texelFetchOffset(t, ivec2(5, 7), 2, 1)", "--gpu gfx900"),
              List{"i32 15, i32 6, i32 0, i32 7, i32 2"});
}

}  // namespace
}  // namespace whittle::amdgpu
