// The values are from the SPIR-V, GLSL.std.450 and IEEE 754 specifications.
#include "spirv/evaluate.hpp"
#include "support/decimal.hpp"
#include "support/number.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

namespace whittle::spirv {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr std::optional<std::uint64_t> kUndefined;

Scalar i32(std::int64_t value) { return {static_cast<std::uint32_t>(value), 32}; }
Scalar f32(float value) { return {std::bit_cast<std::uint32_t>(value), 32}; }
std::optional<std::uint64_t> word(Op op, const Scalars& args) { return evaluate(op, 32, args); }

TEST(Evaluate, IntegersWrapAtTheirWidth) {
    EXPECT_EQ(word(Op::IAdd, {i32(-1), i32(2)}), 1U);
    EXPECT_EQ(word(Op::IMul, {i32(0x10001), i32(0x10001)}), 0x20001U);
    EXPECT_EQ(evaluate(Op::ISub, 8, {Scalar{0, 8}, {1, 8}}), 255U);
    EXPECT_EQ(evaluate(Op::SConvert, 64, {Scalar{0x80, 8}}), 0xFFFFFFFFFFFFFF80U);
    EXPECT_EQ(evaluate(Op::UConvert, 16, {i32(0x12345)}), 0x2345U);
    EXPECT_EQ(word(Op::GlslSAbs, {i32(0x80000000)}), 0x80000000U);
    EXPECT_EQ(word(Op::ShiftRightArithmetic, {i32(-8), i32(1)}), i32(-4).bits);
    EXPECT_EQ(word(Op::SDiv, {i32(-7), i32(2)}), i32(-3).bits);
}

TEST(Evaluate, BitOperations) {
    EXPECT_EQ(word(Op::BitFieldSExtract, {i32(0xF0), i32(4), i32(4)}), 0xFFFFFFFFU);
    EXPECT_EQ(word(Op::BitFieldUExtract, {i32(-1), i32(32), i32(0)}), 0U);
    EXPECT_EQ(word(Op::BitFieldInsert, {i32(0xFFFF), i32(0), i32(4), i32(8)}), 0xF00FU);
    EXPECT_EQ(word(Op::BitReverse, {i32(6)}), 0x60000000U);
    EXPECT_EQ(word(Op::GlslFindSMsb, {i32(-1)}), 0xFFFFFFFFU);
    EXPECT_EQ(word(Op::GlslFindSMsb, {i32(-5)}), 2U);
    EXPECT_EQ(word(Op::GlslFindUMsb, {i32(-1)}), 31U);
    EXPECT_EQ(word(Op::GlslFindILsb, {i32(0)}), 0xFFFFFFFFU);
}

TEST(Evaluate, WhatIsUndefinedHasNoValue) {
    EXPECT_EQ(word(Op::UDiv, {i32(1), i32(0)}), kUndefined);
    EXPECT_EQ(word(Op::SDiv, {i32(0x80000000), i32(-1)}), kUndefined);
    EXPECT_EQ(word(Op::SMod, {i32(-7), i32(2)}), kUndefined);
    EXPECT_EQ(word(Op::ShiftLeftLogical, {i32(1), i32(32)}), kUndefined);
    EXPECT_EQ(word(Op::BitFieldUExtract, {i32(1), i32(30), i32(3)}), kUndefined);
    EXPECT_EQ(word(Op::GlslUClamp, {i32(1), i32(3), i32(2)}), kUndefined);
    EXPECT_EQ(word(Op::ConvertFToU, {f32(-1)}), kUndefined);
    EXPECT_EQ(word(Op::ConvertFToS, {f32(2147483648.0F)}), kUndefined);
    EXPECT_EQ(word(Op::GlslPow, {f32(-2), f32(2)}), kUndefined);
}

TEST(Evaluate, WhatDevicesMayChooseHasNoValue) {
    EXPECT_EQ(word(Op::GlslRound, {f32(2.5F)}), kUndefined);
    EXPECT_EQ(word(Op::GlslFMin, {f32(0.0F), f32(-0.0F)}), kUndefined);
    EXPECT_EQ(word(Op::GlslFMax, {f32(kNan), f32(1)}), kUndefined);
    EXPECT_EQ(word(Op::FSub, {f32(kInfinity), f32(kInfinity)}), kUndefined);
    EXPECT_EQ(evaluate(Op::FConvert, 16, {f32(0.1F)}), kUndefined);
    // (1 + 2^-12)^2 - 1 keeps its 2^-24 only when fused.
    EXPECT_EQ(word(Op::GlslFma, {f32(1 + 0x1p-12F), f32(1 + 0x1p-12F), f32(-1)}), kUndefined);
    EXPECT_EQ(word(Op::GlslFma, {f32(2), f32(3), f32(4)}), f32(10).bits);
}

TEST(Evaluate, FloatsRoundOnceToNearestEven) {
    EXPECT_EQ(word(Op::FAdd, {f32(16777216), f32(1)}), f32(16777216).bits);
    EXPECT_EQ(word(Op::FAdd, {f32(16777218), f32(1)}), f32(16777220).bits);
    EXPECT_EQ(word(Op::FAdd, {f32(-0.0F), f32(0.0F)}), 0U);
    EXPECT_EQ(word(Op::FDiv, {f32(1), f32(3)}), 0x3EAAAAABU);
    EXPECT_EQ(word(Op::GlslRoundEven, {f32(2.5F)}), f32(2).bits);
    EXPECT_EQ(word(Op::ConvertFToS, {f32(-2147483648.0F)}), 0x80000000U);
    // Through a double, the lowest bit would be lost and this would be a tie.
    EXPECT_EQ(word(Op::ConvertUToF, {Scalar{(1ULL << 60) + (1ULL << 36) + 1, 64}}), f32(0x1.000002p60F).bits);
    EXPECT_EQ(evaluate(Op::FUnordNotEqual, 1, {f32(kNan), f32(kNan)}), 1U);
    EXPECT_EQ(evaluate(Op::FOrdNotEqual, 1, {f32(kNan), f32(1)}), 0U);
}

TEST(Evaluate, ElementaryFunctionsAreRoundedRightOrLeftAlone) {
    EXPECT_EQ(word(Op::GlslSin, {f32(1)}), f32(0.8414709848078965F).bits);
    EXPECT_EQ(word(Op::GlslSin, {f32(0x1.921FB6p1F)}), f32(-8.742278000372475e-8F).bits);
    EXPECT_EQ(word(Op::GlslSin, {f32(-0.0F)}), 0x80000000U);
    EXPECT_EQ(word(Op::GlslPow, {f32(2), f32(10)}), f32(1024).bits);
    EXPECT_EQ(word(Op::GlslLog2, {f32(0x1p-149F)}), f32(-149).bits);
    EXPECT_EQ(word(Op::GlslExp, {f32(-kInfinity)}), 0U);
    // 4097 squared lies halfway between two floats, so the last bit of a library's double would decide.
    EXPECT_EQ(word(Op::GlslPow, {f32(4097), f32(2)}), kUndefined);
    EXPECT_EQ(word(Op::GlslSin, {f32(1e22F)}), kUndefined);
}

#ifdef __GLIBC__
TEST(Evaluate, ElementaryFunctionsAgreeWithTheCLibrary) {
    const std::pair<Op, double (*)(double)> functions[] = {
        {Op::GlslSin, sin},   {Op::GlslCos, cos},     {Op::GlslTan, tan},     {Op::GlslAsin, asin},
        {Op::GlslAcos, acos}, {Op::GlslAtan, atan},   {Op::GlslSinh, sinh},   {Op::GlslCosh, cosh},
        {Op::GlslTanh, tanh}, {Op::GlslAsinh, asinh}, {Op::GlslAcosh, acosh}, {Op::GlslAtanh, atanh},
        {Op::GlslExp, exp},   {Op::GlslExp2, exp2},   {Op::GlslLog, log},     {Op::GlslLog2, log2}};
    const auto expect = [](Op op, float x, float y, double right) {
        const std::optional<std::uint64_t> bits = word(op, {f32(x), f32(y)});
        if (bits || (std::fabs(x) < 0x1p20F && x != 0 && !std::isnan(right))) {
            EXPECT_EQ(bits, f32(static_cast<float>(right)).bits)
                << static_cast<int>(op) << ' ' << x << ' ' << y;
        }
    };
    for (std::uint32_t i = 0; i < 3000; ++i) {
        const auto x = std::bit_cast<float>(i * 0x9E3779B9U);
        const float y = static_cast<float>(i % 601) / 37 - 8.1F;
        for (const auto& [op, function] : functions) {
            for (const float each : {x, y}) expect(op, each, 0, function(each));
        }
        expect(Op::GlslAtan2, x, y, atan2(double{x}, double{y}));
        expect(Op::GlslPow, x, y, x < 0 ? NAN : pow(double{x}, double{y}));
    }
}
#endif

TEST(Decimal, IsNearestOrRefused) {
    EXPECT_EQ(parse_decimal<float>("16777217.0000001"), 16777218.0F);
    EXPECT_EQ(parse_decimal<float>("-1.5e-45"), -0x1p-149F);
    EXPECT_EQ(parse_decimal<double>("0e999"), 0.0);
    EXPECT_EQ(parse_decimal<float>("inf"), kInfinity);
    for (const char* text : {"", "1e39", "1e-46", "+1", " 1", "1,5", "0x1p3"})
        EXPECT_EQ(parse_decimal<float>(text), std::nullopt) << text;
}

TEST(Half, KnownValues) {
    EXPECT_EQ(decode_float(0x3C00, 16), 1.0);
    EXPECT_EQ(decode_float(0x7BFF, 16), 65504.0);
    EXPECT_EQ(decode_float(0x8001, 16), -0x1p-24);
    EXPECT_EQ(encode_float(65519.9, 16), 0x7BFFU);
    EXPECT_EQ(encode_float(65520, 16), 0x7C00U);
    EXPECT_TRUE(std::isnan(decode_float(0x7C01, 16)));
}

TEST(Half, EveryNumberSurvivesAndEveryTieGoesToEven) {
    for (std::uint64_t bits = 0; bits < 0x7BFF; ++bits) {
        const double value = decode_float(bits, 16);
        ASSERT_EQ(encode_float(-value, 16), bits | 0x8000);
        ASSERT_EQ(encode_float((value + decode_float(bits + 1, 16)) / 2, 16), bits + (bits & 1));
    }
}

TEST(Evaluate, LdexpIsDefinedUpToAnExponentOf128) {
    EXPECT_EQ(evaluate(Op::GlslLdexp, 32, {f32(0.5F), i32(128)}, Certainty::Chosen), f32(0x1p127F).bits);
    EXPECT_EQ(compute(Op::GlslLdexp, 32, {f32(1), i32(128)}).certainty, Certainty::Undefined);
    EXPECT_EQ(compute(Op::GlslLdexp, 32, {f32(0), i32(129)}).certainty, Certainty::Undefined);
    EXPECT_EQ(compute(Op::GlslLdexp, 32, {f32(1), i32(-140)}).certainty, Certainty::Chosen);
}

}  // namespace
}  // namespace whittle::spirv
