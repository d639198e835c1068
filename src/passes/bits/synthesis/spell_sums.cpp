// The tricks for sums: terms that are single bits are counted, terms that share no bit are one map, and the
// rest is a polynomial whose common factors are taken out.
//
//   (x & 1) + (x >> 1 & 1) + (x >> 2 & 1) + (a << n) * b + (c << n)   =>   bitCount(x & 7) + (a * b + c << n)
#include "analysis/sums.hpp"
#include "passes/bits/synthesis/speller.hpp"

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

constexpr std::size_t kFewestCounted = 3;
constexpr std::size_t kMostFactors = 6;

/// An IMul by the node, or a ShiftLeftLogical by it.
using Factor = std::pair<Op, Id>;

struct Monomial {
    Word coefficient = 1;
    std::vector<Factor> factors;
};

void multiply_out(const WordGraph& graph, Id id, Monomial& result, std::size_t depth) {
    const Op op = graph.op(id);
    const std::optional<Word> constant = graph.value(graph.arg(id, 1));
    if (const std::optional<Word> value = graph.value(id)) {
        result.coefficient *= *value;
    } else if (depth == kMostFactors || graph.uses(id) != 0 ||
               (op != Op::IMul && op != Op::ShiftLeftLogical)) {
        result.factors.emplace_back(Op::IMul, id);
    } else {
        multiply_out(graph, graph.arg(id, 0), result, depth + 1);
        if (op == Op::IMul) return multiply_out(graph, graph.arg(id, 1), result, depth + 1);
        constant&&* constant < 32 ? void(result.coefficient <<= *constant)
                                  : void(result.factors.emplace_back(op, graph.arg(id, 1)));
    }
}

/// Horner's scheme, by the factor that the most terms have.
WordSum factored(WordGraph& graph, std::vector<Monomial> terms) {
    WordSum sum;
    for (;;) {
        std::map<Factor, int> counts;
        for (const Monomial& term : terms) {
            for (auto at = term.factors.begin(); at != term.factors.end(); ++at)
                counts[*at] += std::find(term.factors.begin(), at, *at) == at ? 1 : 0;
        }
        const auto best = std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
        if (best == counts.end() || best->second < 2) break;
        std::vector<Monomial> with;
        std::vector<Monomial> without;
        Word bits = 0;
        for (Monomial& term : terms) {
            const auto found = std::ranges::find(term.factors, best->first);
            const bool has_it = found != term.factors.end();
            if (has_it) term.factors.erase(found);
            if (has_it) bits |= term.coefficient;
            (has_it ? with : without).push_back(std::move(term));
        }
        const int scale = lowest_place(bits) % 32;
        for (Monomial& term : with) term.coefficient = ashr(term.coefficient, static_cast<Word>(scale));
        const Id inner = add_up(graph, factored(graph, std::move(with)));
        sum.add({{{graph.make(best->first.first, inner, best->first.second), 1}}}, shifted(1, scale));
        terms = std::move(without);
    }
    for (Monomial& term : terms) {
        std::ranges::stable_sort(term.factors, {}, [](const Factor& each) { return each.first != Op::IMul; });
        Id product = graph.constant(1);
        for (const auto& [op, id] : term.factors) product = graph.make(op, product, id);
        const std::optional<Word> constant = graph.value(product);
        sum.add(constant ? WordSum{{}, *constant} : WordSum{{{product, 1}}}, term.coefficient);
    }
    return sum;
}

}  // namespace

Id add_up(WordGraph& graph, const WordSum& sum) {
    // Terms with one factor are added before they are multiplied, and those to subtract come last.
    std::vector<WordSum::Term> terms(sum.terms.begin(), sum.terms.end());
    std::ranges::stable_sort(terms, {}, [](const WordSum::Term& term) { return is_negative(term.factor); });
    Id total = 0;
    for (auto term = terms.begin(); term != terms.end(); ++term) {
        const Word factor = term->factor;
        if (factor == 0) continue;
        Id group = term->atom;
        for (auto other = term + 1; other != terms.end(); ++other) {
            if (size_of(other->factor) != size_of(factor)) continue;
            group = graph.make(std::exchange(other->factor, 0) == factor ? Op::IAdd : Op::ISub, group,
                               other->atom);
        }
        total = total == 0 ? graph.with(Op::IMul, group, factor)
                           : graph.make(is_negative(factor) ? Op::ISub : Op::IAdd, total,
                                        graph.with(Op::IMul, group, size_of(factor)));
    }
    return total == 0 ? graph.constant(sum.constant) : graph.with(Op::IAdd, total, sum.constant);
}

void Speller::count_bits(WordSum& sum) {
    // By source and weight.
    std::map<std::pair<Id, Word>, std::pair<Word, WordSum>> groups;
    for (const WordSum::Term& term : sum.terms) {
        const BitMap& map = meanings_.map(term.atom);
        if (map.moves.size() != 1 || !std::has_single_bit(map.moves[0].mask) || map.constant != 0) continue;
        auto& [bits, terms] = groups[{map.moves[0].source, term.factor * map.moves[0].mask}];
        if ((bits & map.moves[0].source_mask()) != 0) continue;
        bits |= map.moves[0].source_mask();
        terms.terms.push_back(term);
    }
    for (const auto& [key, group] : groups) {
        if (group.second.terms.size() < kFewestCounted) continue;
        const Id count = graph_.make(Op::BitCount, graph_.with(Op::BitwiseAnd, key.first, group.first));
        sum.add(group.second, ~Word{0});
        sum.add({{{noted(count, "a sum of bits is a count"), 1}}}, key.second);
    }
}

void Speller::join_fields(WordSum& sum) {
    std::vector<std::pair<BitMap, WordSum>> lots;
    for (const WordSum::Term& term : sum.terms) {
        const BitMap& map = meanings_.map(term.atom);
        if (graph_.uses(term.atom) != 0 && term.factor == 1 && map.moves.size() > 1) continue;
        if (carries_of_product(map.possible(), term.factor) != 0) continue;
        const BitMap field = carryless_product(map, term.factor);
        auto lot = std::ranges::find_if(
            lots, [&](const auto& each) { return (each.first.possible() & field.possible()) == 0; });
        if (lot == lots.end()) lot = lots.emplace(lot);
        lot->first = lot->first ^ field;
        lot->second.terms.push_back(term);
    }
    for (const auto& [map, terms] : lots) {
        if (terms.terms.size() < 2) continue;
        const Id node = spell({map.moves, map.constant & map.varying()});
        if (graph_.cheaper(add_up(graph_, terms), node) != node) continue;
        sum.add(terms, ~Word{0});
        sum.add({{{node, 1}}, map.ones()}, 1);
    }
}

Id Speller::spell_sum(WordSum sum) {
    const WordSum given = sum;
    count_bits(sum);
    const WordSum counted = sum;
    std::vector<Monomial> terms{{sum.constant, {}}};
    std::size_t products = 0;
    for (const WordSum::Term& term : sum.terms) {
        terms.push_back({term.factor, {}});
        multiply_out(graph_, term.atom, terms.back(), 0);
        products += terms.back().factors.size() > 1 ? 1U : 0U;
    }
    if (products != 0) sum = factored(graph_, std::move(terms));
    join_fields(sum);
    // The rest is for regroup_sums, which knows what is at hand and what changes in a loop.
    if (sum.terms == given.terms) return 0;
    const Id node = add_up(graph_, sum);
    return sum.terms == counted.terms ? node
                                      : noted(node, "the terms of a sum share their factors and masks");
}

}  // namespace whittle::passes
