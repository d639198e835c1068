#include "prove/lemmas.hpp"

#include "prove/operations.hpp"

namespace whittle::prove {

// With m * d = 2^s + e, x * m / 2^s exceeds x / d by x * e / (d * 2^s). That is below 1 / d if x * e < 2^s,
// and then both round down to the same number.
TermList quotients_by_product(Terms& terms, Term quotient) {
    const Node& node = terms[quotient];
    const std::uint64_t d =
        node.kind == Kind::Quotient && node.width == 32 ? terms.known(node.args[1]).value_or(0) : 0;
    if (d == 0) return {};
    const Term x = node.args[0];
    const std::uint64_t most = terms[x].high;
    const auto shifted = [&](Term a, unsigned by) {
        return terms.shift(Kind::ShiftRight, a, terms.like(a, by));
    };
    TermList forms;
    for (unsigned s = 1; s < 64; ++s) {
        const std::uint64_t m = (1ULL << s) / d + 1;
        if (m >> 33 != 0 || (m * d - (1ULL << s)) * most >= 1ULL << s) continue;
        if (m >> 32 == 0) {
            forms.push_back(
                terms.resize(shifted(terms.multiply(terms.resize(x, 64), terms.constant(64, m)), s), 32));
            if (s < 32 && m * most >> 32 == 0)
                forms.push_back(shifted(terms.multiply(x, terms.like(x, m)), s));
        } else if (s > 32) {
            // The top bit of m adds x to the high half h, and (x + h) / 2 is (x - h) / 2 + h.
            const Term high = high_half(terms, x, terms.like(x, m), false);
            forms.push_back(shifted(terms.add(shifted(terms.subtract(x, high), 1), high), s - 33));
        }
    }
    return forms;
}

std::optional<Term> range_test_lemma(Terms& terms, Term comparison) {
    const Node& node = terms[comparison];
    if (node.kind != Kind::Below || terms[node.args[0]].kind != Kind::Sum) return std::nullopt;
    const Node& difference = terms[node.args[0]];
    Term a = terms.constant(difference.width, 0);
    for (std::size_t i = 0; i < difference.args.size(); ++i) {
        if (difference.data[i] == lane_mask(difference.width)) a = terms.add(a, difference.args[i]);
    }
    if (terms.is_zero(a)) return std::nullopt;
    const Term x = terms.add(node.args[0], a);
    const Term end = terms.add(a, node.args[1]);
    const Term wraps = terms.below(end, a);
    const Term is_before_end = terms.below(x, end);
    return terms.equal(comparison, terms.choose(terms.below(x, a), terms.both(wraps, is_before_end),
                                                terms.either(wraps, is_before_end)));
}

}  // namespace whittle::prove
