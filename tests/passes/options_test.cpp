#include "check/check.hpp"
#include "common/scratch.hpp"
#include "passes/modules.hpp"
#include "spirv/reflect.hpp"
#include "spirv/text.hpp"
#include "spirv/validate.hpp"

#include <cfenv>
#include <map>

namespace whittle::testing {
namespace {

using spirv::Op;

OptimizeOptions baking(std::vector<Specialization> values) {
    return {.specializations = std::move(values), .tune_for = TuneFor::Literal};
}

std::size_t offset_of(const spirv::Words& words, Op op) {
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        if (inst.op == op) return inst.offset;
    }
    return words.size();
}

const char* const kSpecialized = R"(
layout(constant_id = 0) const int count = 1;
layout(constant_id = 1) const bool flag = false;
layout(constant_id = 2) const float gain = 1.0;
layout(constant_id = 3) const uint kept = 8u;
void main() {
    uint a[count * 2];
    for (int k = 0; k < count * 2; k++) a[k] = k + 1;
    dst[ID] = flag ? a[count] * uint(gain * 4.0) + kept : src[ID];
})";

TEST(Bounds, BytesBecomeWordsOnlyWhereTheyAreKnownToBeInRange) {
    const auto loads = [](const std::string& assumption, bool assumes_in_bounds) {
        const spirv::Words before = compile(R"(#version 450
#extension GL_EXT_shader_8bit_storage : require
#include <whittle/assume.glsl>
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Source { uint8_t src[]; };
layout(binding = 1) buffer Target { uint dst[]; };
void main() {
    uint at = gl_LocalInvocationIndex * 4u;)" +
                                            assumption + R"(
    dst[gl_GlobalInvocationID.x] = uint(src[at]) + uint(src[at + 1u]) * uint(src[at + 2u]) - uint(src[at + 3u]);
})");
        const spirv::Words after =
            optimize(before, {.specializations = {}, .assume_in_bounds = assumes_in_bounds}).words;
        EXPECT_TRUE(spirv::validate(after).valid());
        check::CheckOptions options;
        options.job.assumes_in_bounds = assumes_in_bounds;
        EXPECT_EQ(check::check_on_cpu({"before", before}, {"after", after}, options).verdict,
                  check::Verdict::Same);
        return count_of(ir_text(after), "Load u8");
    };
    EXPECT_EQ(loads("", false), 4U);
    EXPECT_EQ(loads("", true), 0U);
    EXPECT_EQ(loads("ASSUME(at + 3u < src.length());", false), 0U);
    EXPECT_EQ(loads("ASSUME(src.length() >= 32);", false), 0U);
    EXPECT_EQ(loads("ASSUME(src.length() >= 31);", false), 4U);
}

TEST(Specialize, BakedConstantsFoldAndLeaveTheInterface) {
    const spirv::Words words = optimized(compile(kSpecialized), baking({{0, "3"}, {1, "true"}, {2, "2.5"}}));
    EXPECT_TRUE(contains(ir_text(words), "IAdd u32 40u @kept"));
    EXPECT_EQ(count_of(ir_text(words), "Variable"), 0U);
    ASSERT_EQ(spirv::reflect(words).spec_constants.size(), 1U);
    EXPECT_EQ(spirv::reflect(words).spec_constants[0].name, "kept");
}

TEST(Specialize, AValueMustFitItsType) {
    const spirv::Words words = compile(kSpecialized);
    for (const Specialization& wrong : std::vector<Specialization>{{0, "2147483648"},
                                                                   {0, "1.5"},
                                                                   {0, ""},
                                                                   {1, "2"},
                                                                   {2, "1e39"},
                                                                   {2, "one"},
                                                                   {3, "-1"},
                                                                   {3, "0x100000000"}}) {
        const OptimizeResult result = optimize(words, baking({wrong}));
        ASSERT_EQ(result.outcome, Outcome::Failed) << wrong.value;
        EXPECT_TRUE(contains(result.diagnostics.at(0).message, "cannot be '" + wrong.value + "'"));
    }
    EXPECT_TRUE(contains(optimize(words, baking({{9, "1"}})).diagnostics.at(0).message,
                         "no specialization constant 9"));
}

TEST(Specialize, TheWorkgroupSize) {
    const spirv::Words words = compile(R"(#version 450
        layout(local_size_x_id = 5) in;
        layout(binding = 0) buffer B { uint x; };
        void main() { x = gl_WorkGroupSize.x * 2u; })");
    const spirv::Words baked = optimized(words, baking({{5, "0x20"}}));
    EXPECT_EQ(spirv::reflect(baked).entry_points.at(0).workgroup->size[0], 32U);
    EXPECT_TRUE(contains(ir_text(baked), " 64u"));
}

TEST(Specialize, TypesThatBecomeEqualBecomeOne) {
    const spirv::Words words = compile(R"(#version 450
        #extension GL_NV_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x = 32) in;
        layout(constant_id = 0) const int rows = 8;
        layout(constant_id = 1) const int others = 32;
        layout(binding = 0) buffer B { float x[]; };
        void main() {
            coopMatStoreNV(fcoopmatNV<32, gl_ScopeSubgroup, rows, 16>(1.0), x, 0, 16, false);
            coopMatStoreNV(fcoopmatNV<32, gl_ScopeSubgroup, others, 16>(2.0), x, 256, 16, false);
        })");
    EXPECT_EQ(count_of(spirv::disassemble(optimized(words, baking({{0, "16"}, {1, "16"}}))),
                       "OpTypeCooperativeMatrix"),
              1U);
}

TEST(Specialize, HexadecimalSpellsAFloatsBits) {
    EXPECT_TRUE(contains(
        ir_text(optimized(compile(kSpecialized), baking({{0, "3"}, {1, "true"}, {2, "0x40200000"}}))),
        " 40u"));
}

TEST(Folding, IgnoresTheCallersRoundingMode) {
    const spirv::Words words =
        compile("void main() { float x = 1.0, y = 3.0; dst[ID] = floatBitsToUint(x / y); }");
    std::fesetround(FE_TOWARDZERO);
    const OptimizeResult result = optimize(words);
    EXPECT_EQ(std::fegetround(), FE_TOWARDZERO);
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(contains(ir_text(result.words), std::to_string(0x3EAAAAAB)));
}

TEST(Folding, DoesNotMakeAGuardedMeshCountInvalid) {
    const spirv::Words words = compile(R"(#version 450
        #extension GL_EXT_mesh_shader : require
        #pragma shader_stage(mesh)
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(push_constant) uniform Push { uint n; };
        void emit(uint count) { if (count * 3u <= n) SetMeshOutputsEXT(count * 3u, count); }
        void main() { emit(2u); })",
                                       "vulkan1.3");
    EXPECT_EQ(count_of(spirv::disassemble(optimized(words)), "OpCopyObject"), 2U);
}

TEST(Strip, DropsNamesAndLinesAtEveryLevel) {
    const spirv::Words words = compile("void main() { dst[ID] = src[ID]; }", "vulkan1.1", true);
    for (const Level level : {Level::None, Level::Speed}) {
        OptimizeOptions options;
        options.level = level;
        options.strip = true;
        const spirv::Words stripped = optimized(words, options);
        for (const Op op : {Op::Name, Op::MemberName, Op::Line, Op::String, Op::Source}) {
            EXPECT_LT(offset_of(words, op), words.size());
            EXPECT_EQ(offset_of(stripped, op), stripped.size());
        }
    }
}

TEST(Assume, LeavesNoTrace) {
    const spirv::Words words =
        compile("#include <whittle/assume.glsl>\nvoid main() { ASSUME(job.a < 9u); dst[ID] = 1u; }");
    EXPECT_TRUE(contains(spirv::disassemble(words), "Assume"));
    EXPECT_FALSE(contains(spirv::disassemble(optimized(words)), "ssume"));
    EXPECT_FALSE(contains(ir_text(optimized(words)), "ULessThan"));
}

TEST(Lines, FollowInstructionsThroughInliningAndMotion) {
    const spirv::Words words = optimized(compile(R"(#version 450
        layout(binding = 0) buffer B { uint x, y; };
        uint cube(uint v) {
            return v * v;
        }
        void main() {
            uint a = x, s = 0u;
            for (uint k = 0u; k < a; k++) {
                s ^= k;
                s |= cube(a);
            }
            y = s;
        })",
                                                 "vulkan1.1", true),
                                         {.tune_for = TuneFor::Literal});
    std::map<Op, std::uint32_t> lines;
    std::uint32_t line = 0;
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        if (inst.op == Op::Line) line = inst.word(2);
        if (inst.op == Op::NoLine || inst.op == Op::Label) line = 0;
        lines[inst.op] = line;
    }
    EXPECT_LT(offset_of(words, Op::IMul), offset_of(words, Op::LoopMerge));
    EXPECT_EQ(lines[Op::IMul], 4U);
    EXPECT_EQ(lines[Op::ULessThan], 8U);
    EXPECT_EQ(lines[Op::BitwiseXor], 9U);
    EXPECT_EQ(lines[Op::BitwiseOr], 10U);
    EXPECT_EQ(lines[Op::Store], 12U);
}

TEST(Unknown, AnInstructionIsNamedAndTheModuleCopied) {
    spirv::Words words = compile("void main() { dst[ID] = src[ID] * 3u; }");
    words.at(offset_of(words, Op::IMul)) = 5U << 16 | 60000;
    const OptimizeResult result = optimize(words);
    EXPECT_EQ(result.outcome, Outcome::Copied);
    EXPECT_EQ(result.words, words);
    EXPECT_TRUE(contains(result.diagnostics.at(0).message, "60000"));
}

TEST(Unknown, ASourceLanguageIsCarriedButADecorationIsNot) {
    spirv::Words words = compile("void main() { dst[ID] = src[ID] * 1u; }");
    words.at(offset_of(words, Op::Source) + 1) = 999;
    const OptimizeResult result = optimize(words);
    ASSERT_EQ(result.outcome, Outcome::Optimized);
    EXPECT_EQ(result.words.at(offset_of(result.words, Op::Source) + 1), 999U);
    words.at(offset_of(words, Op::Decorate) + 2) = 59999;
    EXPECT_EQ(optimize(words).outcome, Outcome::Copied);
}

}  // namespace
}  // namespace whittle::testing
