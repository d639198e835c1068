// Proves each transfer function, by running the analysis's own code on terms: if the operands are within
// their bounds, the result is within what the function gives. The code is the same at any width, and a solver
// needs a narrow one where there are products, and many sums or shifts.
#include "proofs/terms.hpp"

#include "analysis/bounds.hpp"
#include "analysis/demanded.hpp"

#include <gtest/gtest.h>

namespace whittle::analysis {
namespace {

using proofs::prove;
using spirv::Op;
using z3::expr;

struct Words {
    explicit Words(unsigned bits) : width(bits) {}

    expr word(const std::string& name) { return z.bv_const(name.c_str(), width); }
    BoundsOf<expr> bounds(const std::string& name) {
        return {word(name + "0"), word(name + "1"),  word(name + "l"),
                word(name + "h"), word(name + "sl"), word(name + "sh")};
    }
    std::string holds(const expr& given, const BoundsOf<expr>& result, const expr& value) {
        return prove(z3::implies(a.contains(x) && b.contains(y) && given, result.contains(value)));
    }
    std::string holds(const BoundsOf<expr>& result, const expr& value) {
        return holds(z.bool_val(true), result, value);
    }
    std::string holds(Op op, const BoundsOf<expr>& result) {
        expr defined = z.bool_val(true);
        const expr value = proofs::operation(op, {x, y}, defined);
        return holds(defined, result, value);
    }

    unsigned width;
    z3::context z;
    expr x = word("x");
    expr y = word("y");
    BoundsOf<expr> a = bounds("a");
    BoundsOf<expr> b = bounds("b");
};

TEST(Bounds, RestOnWordsThatDoWhatTheySay) {
    Words w(32);
    EXPECT_EQ(prove((smear(w.x) & (smear(w.x) + 1)) == 0 && z3::ule(w.x, smear(w.x)) &&
                    z3::ule(z3::lshr(smear(w.x), 1), w.x)),
              "proved");
    for (const Word a : {0U, 1U, 31U, 32U, 0x10000U, 0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFFU}) {
        for (const Word b : {0U, 1U, 31U, 32U, 0xFFFFU, 0x10000U, 0x80000000U}) {
            const expr x = w.z.bv_val(a, 32);
            const expr y = w.z.bv_val(b, 32);
            const auto is = [&](const expr& term, Word value) { return term == w.z.bv_val(value, 32); };
            const auto says = [&](const expr& term, bool value) { return term == w.z.bool_val(value); };
            EXPECT_TRUE((is(z3::shl(x, y), shl(a, b)) && is(z3::lshr(x, y), lshr(a, b)) &&
                         is(z3::ashr(x, y), ashr(a, b)) && is(z3::udiv(x, y), udiv(a, b)) &&
                         says(z3::slt(x, y), slt(a, b)) && says(z3::product_fits(x, y), product_fits(a, b)))
                            .simplify()
                            .is_true())
                << a << ' ' << b;
        }
    }
}

TEST(Bounds, Combine) {
    Words w(8);
    EXPECT_EQ(w.holds(anything(w.x), w.x), "proved");
    EXPECT_EQ(w.holds(exactly(w.x), w.x), "proved");
    EXPECT_EQ(w.holds(tighten(w.a), w.x), "proved");
    EXPECT_EQ(w.holds(w.x == w.y, both(w.a, w.b), w.x), "proved");
    EXPECT_EQ(w.holds(either(w.a, w.b), z3::ite(w.z.bool_const("c"), w.x, w.y)), "proved");
    EXPECT_EQ(w.holds(flip_sign(w.a), w.x ^ sign_bit(w.x)), "proved");
    EXPECT_NE(w.holds(both(w.a, w.b), w.x), "proved");
}

TEST(Bounds, FollowOperations) {
    Words w(8);
    EXPECT_EQ(w.holds(Op::Not, invert(w.a)), "proved");
    EXPECT_EQ(w.holds(Op::BitwiseAnd, bit_and(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::BitwiseOr, bit_or(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::BitwiseXor, bit_xor(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::IAdd, add(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::ISub, subtract(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::GlslSAbs, magnitude(w.a)), "proved");
    EXPECT_EQ(w.holds(Op::ShiftLeftLogical, shift_left(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::ShiftRightLogical, shift_right(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::ShiftRightArithmetic, shift_right_signed(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::GlslUMin, lesser(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::GlslUMax, greater(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::GlslSMin, flip_sign(lesser(flip_sign(w.a), flip_sign(w.b)))), "proved");
    EXPECT_EQ(w.holds(Op::GlslSMax, flip_sign(greater(flip_sign(w.a), flip_sign(w.b)))), "proved");
    EXPECT_NE(w.holds(Op::ISub, add(w.a, w.b)), "proved");
}

TEST(Bounds, FollowProducts) {
    Words w(5);
    EXPECT_EQ(w.holds(Op::IMul, multiply(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::UDiv, divide(w.a, w.b)), "proved");
    EXPECT_EQ(w.holds(Op::UMod, remainder(w.a, w.b)), "proved");
    const expr weight = w.word("w");
    const expr whole = w.word("k");
    EXPECT_EQ(w.holds(w.bounds("c").contains(weight), blend(w.a, w.b, w.bounds("c"), whole),
                      w.x * (whole - weight) + w.y * weight),
              "proved");
}

TEST(Bounds, LearnFromConditions) {
    Words w(8);
    const expr gap = z3::zext(w.z.bv_const("gap", 1), 7);
    const expr is_below = z3::ite(gap == 1, z3::ult(w.x, w.y), z3::ule(w.x, w.y));
    EXPECT_EQ(w.holds(is_below, up_to(w.b, gap), w.x), "proved");
    EXPECT_EQ(w.holds(is_below, invert(up_to(invert(w.a), gap)), w.y), "proved");
    EXPECT_EQ(w.holds(is_below, subtract_lower(w.b, w.a, gap), w.y - w.x), "proved");
    EXPECT_EQ(w.holds(w.x != w.y, other_than(w.a, w.y), w.x), "proved");
    EXPECT_EQ(w.holds(w.x == (w.word("v") & w.y), unmask(w.a, w.y), w.word("v")), "proved");
}

TEST(Bounds, HoldInEveryRoundOfALoop) {
    Words w(8);
    const BoundsOf<expr> counter = count_up(w.a, w.b, w.word("step"));
    EXPECT_EQ(w.holds(counter, w.x), "proved");
    EXPECT_EQ(w.holds(counter.contains(w.y), counter, w.y + w.word("step")), "proved");
}

// Operands that agree in the demanded bits give results that agree in the wanted ones.
TEST(DemandedBits, DecideTheWantedOnes) {
    for (const Op op :
         {Op::Not, Op::SNegate, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor, Op::IAdd, Op::ISub, Op::IMul,
          Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::UDiv}) {
        Words w(op == Op::IMul || op == Op::UDiv ? 6 : 32);
        const expr wanted = w.word("wanted");
        const expr other = w.word("other");
        expr defined = w.z.bool_val(true);
        const expr differs =
            proofs::operation(op, {w.x, other}, defined) ^ proofs::operation(op, {w.y, other}, defined);
        for (const std::optional<expr>& known : {std::optional(other), std::optional<expr>()})
            EXPECT_EQ(prove(z3::implies(defined && ((w.x ^ w.y) & demand_through(op, wanted, known)) == 0,
                                        (differs & wanted) == 0)),
                      "proved")
                << static_cast<int>(op);
    }
}

}  // namespace
}  // namespace whittle::analysis
