// The terms, their normal forms and the ways to decide them, against the rows of operations.inc.
#include "check/random.hpp"
#include "prove/lemmas.hpp"
#include "prove/operations.hpp"
#include "prove/solver.hpp"
#include "spirv/evaluate.hpp"
#include "spirv/grammar.hpp"

#include <gtest/gtest.h>

namespace whittle::prove {
namespace {

using spirv::Op;
using Word = std::uint64_t;

/// A term, and what the rows give for it on each of some inputs. None is undefined.
struct Sample {
    Cell cell;
    std::vector<std::optional<Word>> values;
};

class Workbench {
public:
    static constexpr std::size_t kInputs = 12;

    explicit Workbench(Word seed) : random(seed) {}

    Sample input(unsigned width, const std::function<Word()>& value) {
        Sample sample{defined(terms, terms.unknown(std::to_string(count_++), width)), {}};
        for (Model& model : models) {
            sample.values.emplace_back(value() & lane_mask(width));
            model.set(terms[sample.cell.value], {}, sample.values.back().value_or(0));
        }
        return sample;
    }
    Sample constant(unsigned width, Word value) {
        return {defined(terms, terms.constant(width, value)),
                std::vector<std::optional<Word>>(kInputs, value & lane_mask(width))};
    }
    Sample apply(Op op, unsigned width, const std::vector<Sample>& args) {
        Cells cells;
        for (const Sample& arg : args) cells.push_back(arg.cell);
        Sample result{prove::apply(terms, op, width, cells), {}};
        for (std::size_t i = 0; i < kInputs; ++i) {
            spirv::Scalars scalars{};
            bool is_defined = true;
            for (std::size_t k = 0; k < args.size(); ++k) {
                scalars[k] = {args[k].values[i].value_or(0), terms.width(args[k].cell.value)};
                is_defined &= args[k].values[i].has_value();
            }
            result.values.push_back(is_defined ? spirv::evaluate(op, width, scalars) : std::nullopt);
        }
        return result;
    }
    Word value(Term term, std::size_t input) { return models[input].values(terms, {&term, 1}).at(term); }

    /// Holds only where the unknowns in `term` have their values of this input.
    Term at_input(Term term, std::size_t input) {
        Term all = kTrue;
        for (const Term part : terms.cone({&term, 1})) {
            if (terms[part].is_unknown())
                all = terms.both(all, terms.equal(part, terms.like(part, value(part, input))));
        }
        return all;
    }

    /// The last of a row of random operations on integers.
    Sample expression(unsigned width, unsigned steps, std::vector<Sample>& pool) {
        using enum Op;
        static constexpr Op kBinary[] = {IAdd,       IAdd,      ISub,       IMul,    IMul, BitwiseAnd,
                                         BitwiseAnd, BitwiseOr, BitwiseXor, UDiv,    UMod, SDiv,
                                         GlslUMin,   GlslUMax,  GlslSMin,   GlslSMax};
        static constexpr Op kShifts[] = {ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic};
        static constexpr Op kUnary[] = {Not, SNegate, GlslSAbs, GlslSSign, BitReverse, GlslFindUMsb};
        static constexpr Op kTests[] = {IEqual,         INotEqual, ULessThan,
                                        ULessThanEqual, SLessThan, SGreaterThanEqual};
        const auto operand = [&] {
            return random.percent(25)
                       ? constant(width, random.percent(50) ? random.edge(width) : random.below(300))
                       : pool[pool.size() - 1 - random.below(std::min<std::size_t>(pool.size(), 6))];
        };
        const auto test = [&] { return apply(random.pick(kTests), 1, {operand(), operand()}); };
        for (unsigned step = 0; step < steps; ++step) {
            const unsigned kind = random.below(10);
            const Sample amount = random.percent(75)
                                      ? constant(width, random.below(width))
                                      : apply(BitwiseAnd, width, {operand(), constant(width, width - 1)});
            pool.push_back(
                kind < 5   ? apply(random.pick(kBinary), width, {operand(), operand()})
                : kind < 7 ? apply(random.pick(kShifts), width, {operand(), amount})
                : kind < 8 ? apply(random.pick(kUnary), width, {operand()})
                : kind < 9 ? apply(Select, width, {test(), operand(), operand()})
                           : apply(Select, width,
                                   {apply(random.percent(50) ? LogicalOr : LogicalAnd, 1, {test(), test()}),
                                    operand(), operand()}));
        }
        return pool.back();
    }

    check::Random random;
    Budget budget{~Word{0}};
    Terms terms{budget};
    std::array<Model, kInputs> models;

private:
    unsigned count_ = 0;
};

std::size_t arity(Op op) { return spirv::info(op).operands().size(); }

TEST(Terms, AgreeWithEveryRow) {
    std::size_t compared = 0;
    for (const spirv::Operation& row : spirv::kOperations) {
        const std::string_view name = spirv::info(row.op).name;
        if (row.has(spirv::Operation::kPair) || name.starts_with("Logical") || row.op == Op::Select) continue;
        SCOPED_TRACE(name);
        const bool has_floats = row.has(spirv::Operation::kFloat) || name.starts_with("F") ||
                                name.starts_with("Is") || name.starts_with("ConvertF");
        for (const unsigned width : {8U, 16U, 32U, 64U}) {
            for (Word seed = 0; seed < 4 && (width > 8 || !has_floats); ++seed) {
                Workbench bench(seed);
                const auto any = [&]() -> Word {
                    if (bench.random.percent(40)) return bench.random.edge(width);
                    return has_floats ? encode_float(bench.random.below(17) * 0.5 - 4, width)
                                      : bench.random.below(width + 2);
                };
                std::vector<Sample> args;
                while (args.size() < arity(row.op))
                    args.push_back(seed == 3 && !args.empty() ? bench.constant(width, any())
                                                              : bench.input(width, any));
                const bool converts = name.find("Convert") != std::string_view::npos;
                const Sample result = bench.apply(row.op,
                                                  row.has(spirv::Operation::kComparison) ? 1
                                                  : converts                             ? 32
                                                                                         : width,
                                                  args);
                for (std::size_t i = 0; i < Workbench::kInputs; ++i) {
                    const bool is_undefined = bench.value(result.cell.undefined, i) != 0;
                    if (result.values[i]) {
                        ASSERT_FALSE(is_undefined) << width;
                        ASSERT_EQ(bench.value(result.cell.value, i), result.values[i]) << width;
                        ++compared;
                    } else if (!has_floats && row.op != Op::SRem && row.op != Op::SMod) {
                        ASSERT_TRUE(is_undefined) << width;
                    }
                }
            }
        }
    }
    EXPECT_GT(compared, 10'000U);
}

TEST(Terms, KeepTheirValuesAndRangesThroughTheNormalForms) {
    for (Word seed = 0; seed < 1500; ++seed) {
        Workbench bench(seed);
        const unsigned width = 8U << seed % 4;
        std::vector<Sample> pool;
        for (int i = 0; i < 3; ++i) {
            pool.push_back(bench.input(width, [&] {
                return bench.random.percent(50) ? bench.random.edge(width) : bench.random.bits64();
            }));
            // Narrow fields are what sums are split on.
            if (seed % 3 != 0)
                pool.back() =
                    bench.apply(Op::BitwiseAnd, width,
                                {pool.back(), bench.constant(width, seed % 3 == 1 ? 7 : 0x00FF00FF)});
        }
        bench.expression(width, 10, pool);
        for (const Sample& sample : pool) {
            for (std::size_t i = 0; i < Workbench::kInputs; ++i) {
                const Node& node = bench.terms[sample.cell.value];
                const Word value = bench.value(sample.cell.value, i);
                ASSERT_EQ(value, sample.values[i].value_or(value)) << seed;
                ASSERT_TRUE(node.low <= value && value <= node.high) << seed;
            }
        }
    }
}

TEST(Terms, BecomeCircuitsOfTheSameValue) {
    for (Word seed = 0; seed < 120; ++seed) {
        Workbench bench(seed);
        const unsigned width = 8U << seed % 3;
        const auto input = [&] { return bench.input(width, [&] { return bench.random.bits64(); }); };
        std::vector<Sample> pool{input(), input()};
        const Sample result = bench.expression(width, 6, pool);
        if (!result.values[0]) continue;
        Terms& terms = bench.terms;
        const Term here = bench.at_input(result.cell.value, 0);
        const Term is_right =
            terms.equal(result.cell.value, terms.like(result.cell.value, result.values[0].value_or(0)));
        Model model;
        EXPECT_EQ(search(terms, is_right, {&here, 1}, 100'000, model), Answer::Holds) << seed;
        EXPECT_EQ(search(terms, terms.invert(is_right), {&here, 1}, 100'000, model), Answer::Fails) << seed;
    }
}

// A claim that fails on one known input must never be proved, however rare that input is.
TEST(Solver, NeverProvesAClaimThatAnInputBreaks) {
    for (Word seed = 0; seed < 300; ++seed) {
        Workbench bench(seed);
        std::vector<Sample> pool;
        for (int i = 0; i < 2; ++i) {
            const Sample word = bench.input(32, [&] { return bench.random.bits64(); });
            pool.push_back(bench.apply(Op::BitwiseAnd, 32,
                                       {word, bench.constant(32, seed % 2 == 0 ? 0x1FF : 0xF00F00F)}));
        }
        const Sample result = bench.expression(32, 6, pool);
        if (!result.values[0]) continue;
        Terms& terms = bench.terms;
        const Term is_hit = terms.equal(result.cell.value, terms.constant(32, result.values[0].value_or(0)));
        EXPECT_FALSE(holds_on_all(terms, terms.invert(is_hit), 20'000)) << seed;
        EXPECT_FALSE(holds_locally(terms, terms.invert(is_hit), 1 + seed % 20, 100)) << seed;
        const Term plain = pool[pool.size() - 2].cell.value;
        const Term bent = terms.add(plain, terms.resize(is_hit, 32));
        EXPECT_NE(Solver(terms, {}).equal(kTrue, plain, bent, 0), Answer::Holds) << seed;
    }
}

// A product that is wrong anywhere is wrong on the largest dividend, or on the last one before a multiple.
TEST(Lemmas, HoldWhereTheyWouldFailFirst) {
    std::size_t forms = 0;
    for (Word d = 3; d >> 32 == 0; d += 1 + d / 7) {
        for (const Word most : {0xFFFULL, 0xFFFFFULL, 0xFFFFFFFFULL}) {
            Workbench bench(d);
            Terms& terms = bench.terms;
            const Term word = terms.unknown("x", 32);
            const Term x = terms.both(word, terms.constant(32, most));
            for (const Term form :
                 quotients_by_product(terms, terms.divide(Kind::Quotient, x, terms.constant(32, d)))) {
                ++forms;
                for (const Word value : {most, most / d * d - 1, most / d * d, d - 1, d}) {
                    Model model;
                    model.set(terms[word], {}, value & most);
                    ASSERT_EQ(model.values(terms, {&form, 1}).at(form), (value & most) / d) << d;
                }
            }
        }
    }
    EXPECT_GT(forms, 1000U);

    Workbench bench(0);
    Terms& terms = bench.terms;
    const Term test =
        terms.below(terms.subtract(terms.unknown("x", 6), terms.unknown("a", 6)), terms.unknown("b", 6));
    EXPECT_TRUE(holds_on_all(terms, range_test_lemma(terms, test).value_or(kFalse), 1'000'000));
}

TEST(Terms, SayWhatIeee754SaysOfFloats) {
    using enum Op;
    std::size_t compared = 0;
    for (const Op op : {FAdd, FMul, GlslFMin, GlslFMax, ConvertUToF, ConvertSToF, ConvertFToU, ConvertFToS}) {
        for (const unsigned width : {16U, 32U}) {
            Workbench bench(width);
            Terms& terms = bench.terms;
            TermList args{terms.unknown("a", width), terms.unknown("b", width)};
            args.resize(arity(op));
            const Term row = terms.row(op, width, args);
            const Term result = terms.unknown("result", width);
            Substitution freed(terms, true);
            freed.replace(row, result);
            const Term claim = freed(ieee_claim(terms, row).value_or(kFalse));
            for (int i = 0; i < 400; ++i) {
                const Word a =
                    (i % 3 == 0 ? bench.random.edge(width) : bench.random.bits64()) & lane_mask(width);
                // Neighbours cancel and tie.
                const Word b =
                    (i % 2 == 0   ? a ^ (bench.random.bits64() &
                                       (lane_mask(width * 7 / 8) >> i % 8 * 3 | 1ULL << (width - 1)))
                     : i % 5 == 0 ? bench.random.edge(width)
                                  : bench.random.bits64()) &
                    lane_mask(width);
                const spirv::Computed right = spirv::compute(op, width, {{{a, width}, {b, width}}});
                const auto allows = [&](Word value) {
                    Model model;
                    model.set(terms[args.front()], {}, a);
                    model.set(terms[args.back()], {}, b);
                    model.set(terms[result], {}, value);
                    return model.values(terms, {&claim, 1}).at(claim) != 0;
                };
                ASSERT_TRUE(allows(right.bits)) << spirv::info(op).name << std::hex << ' ' << a << ' ' << b;
                if (right.certainty == spirv::Certainty::Exact && !allows(right.bits ^ 1)) ++compared;
            }
        }
    }
    EXPECT_GT(compared, 5000U);
}

}  // namespace
}  // namespace whittle::prove
