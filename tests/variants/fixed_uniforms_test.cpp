// A shader with fixed uniforms must do on a block of other bytes what the original does on the fixed ones.
// The offsets here are worked out by hand from the rules of std140.
#include "common/scratch.hpp"
#include "spirv/members.hpp"
#include "variants/shader.hpp"

#include <bit>
#include <cstring>

namespace whittle::testing {
namespace {

const std::string kBlock = R"(
    struct Light { uint kind; vec2 at; };
    layout(binding = 1) uniform State {
        uint mode;                    //   0
        int bias;                     //   4
        uvec3 size;                   //  16
        uint table[4];                //  32
        mat2x3 columns;               //  96
        layout(row_major) mat2x3 rows;  // 128
        Light lights[2];              // 176
    } state;
)";
constexpr std::uint32_t kWords = 52;

FixedUniform fix(std::uint32_t offset, const Words& words) {
    const auto bytes = std::as_bytes(std::span(words));
    return {false, 0, 1, offset, {bytes.begin(), bytes.end()}};
}

/// Each word is a float of its own, and small as an index.
Words block_from(std::uint32_t first) {
    Words block(kWords);
    for (std::uint32_t i = 0; i < kWords; ++i)
        block[i] = std::bit_cast<std::uint32_t>(static_cast<float>(first + i));
    return block;
}

void expect_fixed(const Words& words, const std::vector<FixedUniform>& fixed) {
    const Words other = block_from(100);
    Words wanted = other;
    for (const FixedUniform& each : fixed)
        std::memcpy(reinterpret_cast<char*>(wanted.data()) + each.offset, each.bytes.data(),
                    each.bytes.size());
    const Words expected = run(words, wanted);
    ASSERT_NE(run(words, other), expected);
    const PreparedModule prepared(words);
    for (const Words& made :
         {valid(optimize(words, {.level = Level::None, .fixed_uniforms = fixed})),
          valid(optimize(words, {.fixed_uniforms = fixed})),
          variant(prepared, {}, Effort::FoldAndPrune, fixed), variant(prepared, {}, Effort::Full, fixed)}) {
        EXPECT_EQ(run(made, other), expected);
        EXPECT_EQ(spirv::host_interface(made), spirv::host_interface(words));
    }
}

TEST(FixedUniforms, AnyWordsOfABlockCanBeFixedHoweverTheyAreRead) {
    const Words words = compile(kBlock + R"(
        #define BITS floatBitsToUint
        void main() {
            uint one = dst[1], two = dst[2], sum = state.mode + uint(state.bias);
            uvec3 size = state.size;
            Light whole = state.lights[1], picked = state.lights[one - 1u];
            mat2x3 rows = state.rows;
            for (uint i = 0u; i < dst[4]; ++i) sum = sum * 3u + state.table[i];
            for (uint c = 0u; c <= one; ++c) for (uint r = 0u; r <= two; ++r)
                sum = sum * 5u + BITS(state.columns[c][r]) + 7u * BITS(state.rows[c][r]) + BITS(rows[c][r]);
            dst[0] = sum;
            dst[5] = size.x + 3u * size.y + 5u * state.size[two];
            dst[6] = whole.kind + BITS(whole.at.x) + 3u * BITS(whole.at.y);
            dst[7] = picked.kind + BITS(picked.at.x) + 3u * BITS(picked.at.y);
            dst[8] = BITS(state.rows[one].z) + BITS(state.columns[1].y);
        })");
    for (const std::uint32_t offset : {0U, 4U, 20U, 24U, 48U, 80U, 104U, 116U, 132U, 160U, 176U, 188U, 200U})
        expect_fixed(words, {fix(offset, {0x42280000})});
    expect_fixed(words, {fix(0, block_from(500))});
}

TEST(FixedUniforms, AnArrayOfUnknownLengthKeepsItsOtherElements) {
    const Words words = compile(R"(
        layout(constant_id = 0) const uint N = 4u;
        layout(binding = 1) uniform U { uvec4 w[N]; };
        void main() { dst[0] = w[dst[0]].x; dst[1] = w[dst[2]].x; })");
    for (const bool in_bounds : {false, true}) {
        const Words made =
            valid(optimize(words, {.assume_in_bounds = in_bounds, .fixed_uniforms = {fix(0, {7, 7, 7, 7})}}));
        const Words dst = run(made, block_from(100));
        EXPECT_EQ(Words(dst.begin(), dst.begin() + 2), (Words{7, block_from(100)[8]}));
    }
}

TEST(FixedUniforms, TheirBranchesAndLoadsGo) {
    const Words words = compile(kBlock + R"(void main() {
        for (uint i = 0u; i < state.mode; ++i) { if (state.table[i] == 7u) dst[i] = 9u; } })");
    const std::vector<FixedUniform> fixed{fix(0, {2}), fix(32, {7}), fix(48, {1})};
    const Words made = valid(optimize(words, {.tune_for = TuneFor::Literal, .fixed_uniforms = fixed}));
    EXPECT_EQ(count(made, spirv::Op::Load), 0U);
    EXPECT_EQ(count(made, spirv::Op::Store), 1U);
}

TEST(FixedUniforms, NarrowAndWideNumbersAndPushConstants) {
    const Words words = compile(R"(
        layout(push_constant) uniform P { int16_t a; float16_t b; double c; } p;
        void main() { dst[0] = uint(int(p.a)); dst[1] = uint(float(p.b) * 4.0); dst[2] = uint(p.c); })",
                                "#extension GL_EXT_shader_16bit_storage : require\n");
    const std::vector<std::string> values{"p.a=-2", "b=1.5", "push.c=77"};
    const Words dst =
        run(valid(optimize(words, {.fixed_uniforms = spirv::fixed_members(words, values)})), Words(4));
    EXPECT_EQ(Words(dst.begin(), dst.begin() + 3), (Words{0xFFFFFFFE, 6, 77}));
}

TEST(FixedUniforms, APartOfAScalarIsAnErrorAndAMissingBlockAWarning) {
    const Words words = compile(kBlock + "void main() { dst[0] = state.mode; }");
    const OptimizeResult part = optimize(words, {.fixed_uniforms = {fix(2, {1})}});
    EXPECT_EQ(part.outcome, Outcome::Failed);
    EXPECT_TRUE(contains(part.diagnostics.at(0).message, "only a part of the scalar at offset 0"));
    const OptimizeResult absent = optimize(words, {.fixed_uniforms = {{false, 0, 0, 0, {std::byte{1}}}}});
    EXPECT_EQ(absent.outcome, Outcome::Optimized);
    EXPECT_TRUE(contains(absent.diagnostics.at(0).message, "no uniform block at set 0, binding 0"));
    const OptimizeResult past = optimize(words, {.fixed_uniforms = {fix(4000, {1})}});
    EXPECT_TRUE(contains(past.diagnostics.at(0).message, "offset 4000 lies past the end"));
    EXPECT_TRUE(optimize(words, {.fixed_uniforms = {fix(204, {1})}}).diagnostics.empty());
}

TEST(Members, APathLeadsToItsOffsets) {
    const spirv::Reflection reflection =
        spirv::reflect(compile(kBlock + "void main() { dst[0] = state.mode; }"));
    const std::pair<const char*, Words> cases[] = {
        {"state.mode=1", {0}},
        {"State.bias=-1", {4}},
        {"1.size.z=0x10", {24}},
        {"0.1.table[2] = true", {64}},
        {"size=1, 2, 3", {16, 20, 24}},
        {"state.columns=1,2,3,4,5,6", {96, 100, 104, 112, 116, 120}},
        {"rows[1]=1,2,3", {132, 148, 164}},
        {"state.lights[1]=1,2.5,3", {192, 200, 204}},
        {"dst[3]=1", {12}}};
    for (const auto& [text, offsets] : cases) {
        Words found;
        for (const FixedUniform& scalar : spirv::assign_member(reflection, text).scalars)
            found.push_back(scalar.offset);
        EXPECT_EQ(found, offsets) << text;
    }
}

}  // namespace
}  // namespace whittle::testing
