// Gives random expressions to the search of synthesize_bits, and evaluates what comes back beside them.
// WHITTLE_SYNTHESIS_SCALE multiplies their number.
#include "passes/bits/synthesis/speller.hpp"
#include "spirv/evaluate.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <random>

namespace whittle::passes {
namespace {

using analysis::low_ones;
using ir::Op;

constexpr Word kInputs = 3;
constexpr int kSamples = 48;

class Maker {
public:
    Maker(WordGraph& graph, unsigned seed) : graph_(graph), random_(seed) {}

    Word any() { return static_cast<Word>(random_()); }
    int below(int limit) { return static_cast<int>(any() % static_cast<Word>(limit)); }
    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[below(static_cast<int>(choices.size()))];
    }

    /// Bits of a word go to places that follow a pattern, now and then with a flaw.
    Id moved_bits() {
        const Id source = input();
        const int width = one_of({1, 1, 1, 2, 3, 4, 5, 8});
        const int from = below(8);
        const int from_step = width * one_of({1, 1, 2, 4, 0});
        const int to_step = width * one_of({1, 2, 3, 4, 8, -1, -2, -8, 0}) + (below(8) == 0 ? 1 : 0);
        const int to = to_step < 0 ? 32 - width - below(4) : below(8);
        const Op join = one_of({Op::BitwiseOr, Op::BitwiseOr, Op::IAdd, Op::BitwiseXor});
        Id total = below(4) == 0 ? graph_.constant(any() & any()) : graph_.constant(0);
        for (int k = 0, count = 2 + below(16); k < count; ++k) {
            const int first = from + k * from_step;
            const int place = to + k * to_step;
            if (first + width > 32 || place < 0 || place > 31) break;
            const Id bits = field(below(24) == 0 ? input() : source, first, width);
            total = width == 1 && below(3) == 0
                        ? select(test(bits), graph_.with(join, total, 1U << place), total)
                        : graph_.make(join, total, graph_.shift(bits, place));
        }
        return total;
    }

    /// The same random work on each of several fields.
    Id lanes() {
        const int width = one_of({3, 4, 5, 7, 8, 8, 10, 16});
        const int step = std::min(16, width + one_of({0, 0, 0, 1, 3, 8}));
        const int to_step = below(4) == 0 ? one_of({8, 16, 5}) : step;
        const bool masks = below(3) != 0;
        const int depth = 1 + below(3);
        const std::mt19937 same_choices = random_;
        Id total = graph_.constant(0);
        for (int k = 0; k * step + width <= 32 && k * to_step < 32; ++k) {
            random_ = same_choices;
            const Id value = work(k * step, width, depth);
            total = graph_.make(Op::BitwiseOr, total,
                                graph_.shift(masks ? field(value, 0, width) : value, k * to_step));
        }
        return total;
    }

    Id mixture(int depth) {
        if (depth == 0) return one_of({0, 0, 1}) == 0 ? input() : below(2) == 0 ? moved_bits() : lanes();
        const Id a = mixture(depth - 1);
        const int first = below(32);
        const int width = 1 + below(32 - first);
        const auto other = [&] {
            return below(2) == 0 ? mixture(depth - 1) : graph_.constant(any() >> first);
        };
        switch (below(10)) {
        case 0: return graph_.shift(a, below(63) - 31);
        case 1: return graph_.with(Op::ShiftRightArithmetic, a, static_cast<Word>(first));
        case 2: return graph_.make(Op::BitFieldSExtract, a, number(first), number(width));
        case 3: return graph_.make(Op::BitFieldInsert, a, other(), number(first), number(width));
        case 4: return graph_.make(Op::BitwiseXor, a, graph_.shift(a, below(31) - 15));
        case 5: {
            const Id condition = test(field(a, first, std::min(width, 1 + below(3))));
            const Id yes = below(2) == 0 ? other() : graph_.with(Op::BitwiseXor, a, any());
            return select(condition, yes, a);
        }
        case 6: return graph_.make(Op::ShiftLeftLogical, a, field(input(), 0, 3));
        case 7: return graph_.with(Op::IMul, field(a, first, std::min(width, 6)), any() & any() & any());
        default: {
            const Op op =
                one_of({Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor, Op::IAdd, Op::ISub, Op::IMul});
            return graph_.make(op, a, other());
        }
        }
    }

    /// Shift registers with feedback.
    Id feedback() {
        const Word taps = any() & low_ones(8 + below(24));
        Id state = input();
        for (int k = below(24); k >= 0; --k) {
            const Id next = graph_.shift(state, -1);
            state = select(test(field(state, 0, 1)), graph_.with(Op::BitwiseXor, next, taps), next);
        }
        return state;
    }

    /// A chain of selects, on an index or on the bits of a word.
    Id choices() {
        const Id word = input();
        const int size = 2 + below(3);
        const int width = 1 + below(9);
        const bool is_search = below(2) == 0;
        const int first = 8 + below(16);
        const int step = one_of({1, -1});
        const int slope = one_of({1, -1, 2});
        const int offset = one_of({0, 31, 5});
        Id total = one_of({number(-1), number(32), field(input(), 3, width)});
        for (int k = 0, count = 2 + below(7); k < count; ++k) {
            const int place = below(16) == 0 ? below(32) : first + k * step;
            const Id entry = is_search ? number(slope * place + offset) : field(input(), below(20), width);
            const Op op = below(8) == 0 ? comparison() : Op::IEqual;
            total = select(
                is_search ? test(field(word, place, 1)) : graph_.make(op, field(word, 4, size), number(k)),
                entry, total);
        }
        return total;
    }

    Id condition() {
        const Id word = below(2) == 0 ? moved_bits() : mixture(1);
        const Op join = one_of({Op::LogicalAnd, Op::LogicalOr, Op::LogicalNotEqual});
        Id total = 0;
        for (int k = below(3); k >= 0; --k) {
            const int first = below(28);
            const Id part = test(field(word, first, 1 + below(3)));
            total = total == 0 ? part : graph_.make(join, total, part);
        }
        return total;
    }

    Id polynomial() {
        Id total = graph_.constant(any());
        for (int k = below(5); k >= 0; --k) {
            const int width = 1 + below(8);
            Id term = field(input(), below(24), width);
            term = graph_.shift(term, below(12));
            if (below(2) == 0) term = graph_.make(Op::IMul, term, input());
            if (below(2) == 0)
                term = graph_.make(Op::ShiftLeftLogical, term, field(graph_.input(0, false, true), 0, 2));
            total = graph_.make(below(4) == 0 ? Op::ISub : Op::IAdd, total, term);
        }
        return total;
    }

private:
    Id number(int value) { return graph_.constant(static_cast<Word>(value)); }
    Id input() { return graph_.input(any() % kInputs, false, true); }
    Id field(Id word, int first, int width) {
        return graph_.with(Op::BitwiseAnd, graph_.shift(word, -first), low_ones(width));
    }
    Id select(Id condition, Id yes, Id no) { return graph_.make(Op::Select, condition, yes, no); }
    Op comparison() {
        return one_of({Op::IEqual, Op::INotEqual, Op::INotEqual, Op::ULessThan, Op::ULessThanEqual,
                       Op::UGreaterThan, Op::UGreaterThanEqual, Op::SLessThan, Op::SLessThanEqual,
                       Op::SGreaterThan, Op::SGreaterThanEqual});
    }
    Id test(Id value) {
        if (below(3) != 0) return graph_.with(Op::INotEqual, value, 0);
        const Op op = comparison();
        return graph_.with(op, value, any() % 5);
    }

    Id work(int first, int width, int depth) {
        if (depth == 0) return field(input(), first, width);
        const Word top = low_ones(width);
        const Id a = work(first, width, depth - 1);
        const Id b = below(3) == 0 ? graph_.constant(one_of({Word{0}, Word{1}, top, any() & top}))
                                   : work(first, width, below(depth));
        const Id sum = graph_.make(Op::IAdd, a, b);
        switch (below(12)) {
        case 0: return sum;
        case 1: return graph_.make(Op::ISub, a, b);
        case 2: return graph_.shift(graph_.with(Op::IAdd, sum, any() % 3), -1 - below(2));
        case 3: return graph_.with(Op::GlslUMin, sum, top - (below(4) == 0 ? 1 : 0));
        case 4:
            return graph_.make(Op::GlslSClamp, graph_.make(Op::ISub, a, b), number(0), graph_.constant(top));
        case 5: return graph_.make(one_of({Op::GlslUMin, Op::GlslUMax, Op::GlslSMin, Op::GlslSMax}), a, b);
        case 6: return graph_.make(one_of({Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor}), a, b);
        case 7: return graph_.shift(graph_.make(Op::IMul, a, field(input(), 0, width)), -width);
        case 8: {
            const Id product = graph_.make(Op::IMul, a, field(input(), 3, width));
            return graph_.with(Op::UDiv, graph_.with(Op::IAdd, product, any() & top), top);
        }
        case 9: {
            const Id blend = graph_.make(Op::IAdd, graph_.with(Op::IMul, a, 2 + any() % 6), b);
            return graph_.with(Op::UDiv, blend, 3 + any() % 8);
        }
        case 10: return select(graph_.with(Op::ULessThan, input(), 1U << 31), a, b);
        default: {
            const Id condition = graph_.make(comparison(), a, b);
            const Id yes = one_of({a, sum, number(0), field(graph_.input(1, false, true), 0, width)});
            return select(condition, yes, one_of({b, number(0)}));
        }
        }
    }

    WordGraph& graph_;
    std::mt19937 random_;
};

/// By the rows of spirv/operations.inc. What the graph claims of a node must hold too.
Word value_of(const WordGraph& graph, Id id, std::span<const Word> inputs, std::map<Id, Word>& values) {
    if (const auto found = values.find(id); found != values.end()) return found->second;
    const WordNode node = graph[id];
    spirv::Scalars args;
    for (std::size_t i = 0; i < node.args.size() && node.args[i] != 0; ++i)
        args[i] = {value_of(graph, node.args[i], inputs, values), graph[node.args[i]].is_bool ? 1U : 32U};
    const std::optional<std::uint64_t> value = node.op == Op::Constant       ? node.bits
                                               : node.op == WordNode::kInput ? inputs[node.bits]
                                               : node.op == WordNode::kNarrowed
                                                   ? args[0].bits
                                                   : evaluate(node.op, node.is_bool ? 1 : 32, args);
    EXPECT_TRUE(value && node.bounds.contains(static_cast<Word>(*value))) << static_cast<int>(node.op);
    return values[id] = static_cast<Word>(value.value_or(0));
}

/// Returns how often each trick was the last of a cheaper form.
std::map<std::string_view, int> try_many(const std::function<Id(Maker&)>& make) {
    const char* scale = std::getenv("WHITTLE_SYNTHESIS_SCALE");  // NOLINT(concurrency-mt-unsafe): one thread
    const unsigned count = 1000 * (scale != nullptr ? static_cast<unsigned>(std::stoi(scale)) : 1);
    std::map<std::string_view, int> tricks;
    for (unsigned seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        WordGraph graph(seed % 4 == 0 ? WordGraph::Machine::Gpu : WordGraph::Machine::Literal);
        Meanings meanings(graph);
        Maker maker(graph, seed);
        const Id root = make(maker);
        Speller speller(graph, meanings, 100'000, true);
        const Id result = speller.respell(root);
        if (result == root) continue;
        ++tricks[speller.explain(result)];
        EXPECT_LT(graph.cost(result), graph.cost(root));
        for (int sample = 0; sample < kSamples; ++sample) {
            std::array<Word, kInputs> inputs{};
            for (Word& input : inputs) {
                const std::array bits{maker.any(), maker.any(), maker.any()};
                input = maker.one_of({bits[0], bits[0], bits[0] & bits[1] & bits[2],
                                      bits[0] | bits[1] | bits[2], Word{0}, ~Word{0}, inputs[0]});
            }
            std::map<Id, Word> values;
            EXPECT_EQ(value_of(graph, result, inputs, values), value_of(graph, root, inputs, values));
        }
    }
    return tricks;
}

TEST(Synthesis, MovedBitsKeepTheirValue) {
    auto tricks = try_many(&Maker::moved_bits);
    for (const std::string_view trick :
         {"one multiplication makes several moves of bits", "bits are spread or gathered in steps that halve",
          "bits are reversed at once", "a sum of bits is a count", "an exclusive or of many bits is a count"})
        EXPECT_GT(tricks[trick], 0) << trick;
}

TEST(Synthesis, LanesKeepTheirValue) {
    EXPECT_GT(try_many(&Maker::lanes)["several lanes of a word share each operation"], 300);
}

TEST(Synthesis, FeedbackKeepsItsValue) {
    EXPECT_GT(try_many(&Maker::feedback)["an exclusive or of many bits is a count"], 0);
}

TEST(Synthesis, ChoicesKeepTheirValue) {
    auto tricks = try_many(&Maker::choices);
    EXPECT_GT(tricks["the values to choose from are packed into words"], 10);
    EXPECT_GT(tricks["a chain of tests is a search for a bit"], 10);
}

TEST(Synthesis, TestsKeepTheirValue) {
    EXPECT_GT(try_many(&Maker::condition)["bits are tested where they lie"], 50);
}

TEST(Synthesis, PolynomialsKeepTheirValue) {
    EXPECT_GT(try_many(&Maker::polynomial)["the terms of a sum share their factors and masks"], 100);
}

TEST(Synthesis, MixturesKeepTheirValue) {
    auto tricks = try_many([](Maker& maker) { return maker.mixture(1 + maker.below(4)); });
    EXPECT_GT(tricks["a field is extended by its sign"], 0);
    EXPECT_GT(tricks["all fields are widened at once"], 0);
}

}  // namespace
}  // namespace whittle::passes
