// The enumerator, its proofs, `build --search` and the miner. The identities are from Hacker's Delight.
#include "common/scratch.hpp"
#include "search/enumerate.hpp"
#include "search/proof.hpp"

namespace whittle::testing {
namespace {

using ir::Op;
using search::Expression;
using search::Input;
using search::Step;

/// Its first steps are the inputs.
Expression over(std::vector<Input> inputs) {
    Expression result{std::move(inputs), {}};
    for (std::uint32_t i = 0; i < result.inputs.size(); ++i)
        result.add({Step::kInput, i, result.inputs[i].is_bool});
    return result;
}

std::uint8_t add(Expression& into, Op op, std::uint8_t a, std::uint8_t b) {
    return into.add({op, 0, false, 2, {a, b}});
}
std::uint8_t number(Expression& into, std::uint32_t value) { return into.add({Op::Constant, value}); }

constexpr Input kAny{.is_defined = true};

std::string cheaper(const Expression& expression) {
    std::uint64_t work = 0;
    const std::optional<Expression> found =
        search::find_cheaper(expression, search::Machine::Literal, 1, work);
    if (!found) return "none";
    const std::string rule = search::as_rule(expression, *found);
    return rule.substr(rule.find("=> ") + 3);
}

TEST(Search, FindsAKnownIdentity) {
    Expression sum = over({kAny, kAny});
    const std::uint8_t either = add(sum, Op::BitwiseOr, 0, 1);
    add(sum, Op::IAdd, either, add(sum, Op::BitwiseAnd, 0, 1));
    EXPECT_EQ(cheaper(sum), "(IAdd y x)");
}

TEST(Search, UsesARangeOnlyWhereItHolds) {
    for (const std::uint32_t high : {255U, 257U}) {
        Expression twice = over({{.is_defined = true, .high = high}});
        const std::uint8_t moved = add(twice, Op::ShiftLeftLogical, 0, number(twice, 8));
        add(twice, Op::BitwiseOr, moved, 0);
        EXPECT_EQ(cheaper(twice), high == 255 ? "(IMul x 257)" : "none");
    }
}

TEST(Search, RefutesAFormThatIsWrongForOneInput) {
    Expression rare = over({kAny});
    const std::uint8_t mixed = add(rare, Op::IMul, 0, number(rare, 0x9E3779B1));
    add(rare, Op::GlslUMax, mixed, number(rare, 1));
    Expression plain = over({kAny});
    add(plain, Op::IMul, 0, number(plain, 0x9E3779B1));
    const search::Verdict verdict = search::prove_equal(rare, plain);
    EXPECT_FALSE(verdict.is_proved);
    EXPECT_EQ(verdict.counterexample.value_or(search::Inputs{1})[0], 0U);
}

TEST(Search, KeepsWhatASelectHides) {
    for (const bool is_defined : {true, false}) {
        const std::vector<Input> inputs{{true, true, ~1U, 0, 0, 1}, kAny, {.is_defined = is_defined}};
        Expression choice = over(inputs);
        choice.add({Op::Select, 0, false, 3, {0, 1, 2}});
        // c ? y : z is z + (c ? y - z : 0).
        Expression sum = over(inputs);
        const std::uint8_t gap = add(sum, Op::ISub, 1, 2);
        add(sum, Op::IAdd, 2, sum.add({Op::Select, 0, false, 3, {0, gap, number(sum, 0)}}));
        EXPECT_EQ(search::prove_equal(choice, sum).is_proved, is_defined);
    }
}

class SearchCommand : public ::testing::Test, protected Scratch {
    void SetUp() override {
        write("a.comp", R"(#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uvec2 data[]; };
void main() {
    uvec2 v = data[gl_GlobalInvocationID.x];
    data[gl_GlobalInvocationID.x].x = (v.x ^ v.y) + 2u * (v.x & v.y);
})");
    }
};

TEST_F(SearchCommand, ProvesAndExplainsWhatItFinds) {
    EXPECT_TRUE(contains(whittle("build a.comp -S -o - --tune-for literal").out, "OpBitwiseXor"));
    const Ran ran = whittle("build a.comp -S -o - --tune-for literal --search 1 --explain --prove");
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_FALSE(contains(ran.out, "OpBitwise"));
    EXPECT_TRUE(contains(ran.err, "a.comp:6: note: found and proved here: "));
    EXPECT_EQ(whittle("build a.comp -S -o - --tune-for literal --search 1").out, ran.out);
}

TEST_F(SearchCommand, RefusesWhatItCannotDo) {
    for (const std::string flags : {"0", "-1", "soon", "1 -O0"})
        EXPECT_EQ(whittle("build a.comp --search " + flags).status, 2) << flags;
}

TEST_F(SearchCommand, TheMinerPrintsRules) {
    ASSERT_EQ(whittle("build a.comp -O0 -o a.spv").status, 0);
    EXPECT_TRUE(contains(shell("'" WHITTLE_MINER "' 1 a.spv").out, ") => (IAdd y x)\n"));
    EXPECT_EQ(shell("'" WHITTLE_MINER "' 1 a.comp").status, 1);
}

}  // namespace
}  // namespace whittle::testing
