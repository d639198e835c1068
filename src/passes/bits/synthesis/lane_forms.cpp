#include "passes/bits/synthesis/lane_forms.hpp"

#include "analysis/patterns.hpp"

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

/// No word holds two lanes of anything larger.
constexpr Word kLargest = 1U << 24;

class Forms {
public:
    Forms(WordGraph& graph, Meanings& meanings) : graph_(graph), meanings_(meanings) {}

    Id without_choices(Id id, bool multiplies) {
        const WordNode node = graph_[graph_.bare(id)];
        const auto [a, b, c, unused] = node.args;
        const Word bits = graph_.possible(id);
        switch (node.op) {
        case Op::UDiv: return quotient(a, graph_.value(b).value_or(0));
        case Op::Select:
            return graph_[b].is_defined && graph_[c].is_defined ? choose(truth(a), b, c, bits, multiplies)
                                                                : 0;
        case Op::GlslUMin:
        case Op::GlslSMin: return lesser(a, b, node.op == Op::GlslSMin, bits);
        case Op::GlslUMax:
        case Op::GlslSMax: return choose(at_least(a, b, 0, node.op == Op::GlslSMax), a, b, bits, false);
        case Op::GlslUClamp:
        case Op::GlslSClamp: {
            const bool is_signed = node.op == Op::GlslSClamp;
            return lesser(graph_.make(is_signed ? Op::GlslSMax : Op::GlslUMax, a, b), c, is_signed, bits);
        }
        default: return 0;
        }
    }

    std::optional<BitMap> in_fewer_bits(Id id, Word needed, int room) {
        // A multiple of what is needed lifts a negative sum.
        const Bounds bounds = graph_.bounds(id);
        const int width = width_of_bits(needed);
        if (is_small(id, true) && slt(bounds.signed_low, 0) && width < room) {
            const Word lift = (low_ones(width) - bounds.signed_low) & ~low_ones(width);
            if (width_of_bits(bounds.signed_high + lift) <= room) return map(graph_.with(Op::IAdd, id, lift));
        }
        WordSum sum = meanings_.sum_of_fields(graph_.bare(id));
        if (sum.terms.size() == 1) sum.terms.push_back({graph_.constant(std::exchange(sum.constant, 0)), 1});
        if (sum.terms.size() != 2) return std::nullopt;
        if (sum.terms[0].factor != 1) std::swap(sum.terms[0], sum.terms[1]);
        const bool subtracts = sum.terms[1].factor == ~Word{0};
        if (sum.terms[0].factor != 1 || (sum.terms[1].factor != 1 && !subtracts)) return std::nullopt;
        const Id a = sum.terms[0].atom;
        const Id b = sum.terms[1].atom;
        if (width <= room && (sum.constant & low_ones(width)) == 0) {
            const Id other = subtracts ? graph_.make(Op::Not, b) : b;
            return add_lanes(a, other, subtracts ? 1 : 0, width) & low_ones(width);
        }

        const int size = width_of_bits(graph_.possible(a) | graph_.possible(b));
        if (size > room || size == 0) return std::nullopt;
        // Whatever else it is, `a - b + 2^size` is `a + ~b + 1`.
        const Word carry = subtracts ? sum.constant - low_ones(size) : sum.constant;
        const Id other = subtracts ? graph_.with(Op::BitwiseXor, b, low_ones(size)) : b;
        if (carry > 1) return std::nullopt;
        if ((needed & 1) != 0) return add_lanes(a, other, carry, size);
        const Id half = graph_.shift(graph_.make(Op::BitwiseXor, a, other), -1);
        const Id mean = carry == 0 ? graph_.make(Op::IAdd, graph_.make(Op::BitwiseAnd, a, other), half)
                                   : graph_.make(Op::ISub, graph_.make(Op::BitwiseOr, a, other), half);
        return shifted(map(graph_.narrowed(mean, between<Word>(0, low_ones(size)))), 1);
    }

private:
    const BitMap& map(Id id) { return meanings_.map(id); }

    bool is_small(Id id, bool is_signed) const {
        return (is_signed ? magnitude(graph_.bounds(id)) : graph_.bounds(id)).high < kLargest;
    }

    /// The sum of the low `width` bits of each. The top bits are added apart, so that nothing carries out.
    BitMap add_lanes(Id a, Id b, Word carry, int width) {
        const Word low = low_ones(width - 1);
        const Id low_of_b = graph_.with(Op::BitwiseAnd, b, low);
        const Id rest = graph_.with(
            Op::IAdd, graph_.make(Op::IAdd, graph_.with(Op::BitwiseAnd, a, low), low_of_b), carry);
        const Id passed_on = graph_.make(Op::BitwiseAnd, graph_.make(Op::BitwiseOr, a, b), rest);
        const Id majority = graph_.make(Op::BitwiseOr, graph_.make(Op::BitwiseAnd, a, b), passed_on);
        return map(rest) ^ ((map(a) ^ map(b)) & (low + 1)) ^ shifted(map(majority) & (low + 1), 1);
    }

    /// 1 if `a >= b + more`, and else 0.
    Id at_least(Id a, Id b, Word more, bool is_signed) {
        if (!is_small(a, is_signed) || !is_small(b, is_signed)) return 0;
        const Word below = graph_.bounds(b).signed_high + more - graph_.bounds(a).signed_low;
        const Word above = graph_.bounds(a).signed_high - more - graph_.bounds(b).signed_low;
        const int guard = width_of_bits(smax(smax(below - 1, above), Word{0}));
        const Id difference =
            graph_.value(b) ? graph_.with(Op::IAdd, a, shifted(1, guard) - more - graph_[b].bits)
                            : graph_.with(Op::IAdd, graph_.make(Op::ISub, a, b), shifted(1, guard) - more);
        return graph_.shift(graph_.narrowed(difference, between<Word>(0, low_ones(guard + 1))), -guard);
    }

    /// A condition as 1 or 0.
    Id truth(Id condition) {
        if (const std::optional<BitMap> bit = meanings_.truth(condition)) return meanings_.node(*bit);
        const WordNode node = graph_[condition];
        const Id a = node.args[0];
        const Id b = node.args[1];
        switch (node.op) {
        case Op::IEqual:
        case Op::INotEqual: {
            const Id one = graph_.constant(1);
            const Id differs = at_least(graph_.make(Op::BitwiseXor, a, b), one, 0, false);
            return differs != 0 ? graph_.with(Op::BitwiseXor, differs, node.op == Op::IEqual ? 1 : 0) : 0;
        }
        case Op::UGreaterThanEqual: return at_least(a, b, 0, false);
        case Op::UGreaterThan: return at_least(a, b, 1, false);
        case Op::ULessThanEqual: return at_least(b, a, 0, false);
        case Op::ULessThan: return at_least(b, a, 1, false);
        case Op::SGreaterThanEqual: return at_least(a, b, 0, true);
        case Op::SGreaterThan: return at_least(a, b, 1, true);
        case Op::SLessThanEqual: return at_least(b, a, 0, true);
        case Op::SLessThan: return at_least(b, a, 1, true);
        default: return 0;
        }
    }

    /// `flag ? yes : no`, which has only these bits.
    Id choose(Id flag, Id yes, Id no, Word bits, bool multiplies) {
        if (flag == 0 || bits >= kLargest) return 0;
        if (graph_.value(yes) == 0U) {
            flag = map(flag).constant == 1 ? meanings_.node({map(flag).moves})
                                           : graph_.with(Op::BitwiseXor, flag, 1);
            std::swap(yes, no);
        }
        if (multiplies && graph_.value(no) == 0U) return graph_.make(Op::IMul, flag, yes);
        const Id mask = graph_.with(Op::IMul, flag, bits);
        const Id change = graph_.make(Op::BitwiseAnd, graph_.make(Op::BitwiseXor, yes, no), mask);
        return graph_.make(Op::BitwiseXor, graph_.with(Op::BitwiseAnd, no, bits), change);
    }

    Id lesser(Id a, Id b, bool is_signed, Word bits) {
        // Saturation: the one bit above the limit sets all the others.
        const Word limit = graph_.value(b).value_or(kLargest);
        if (limit < kLargest && (limit & (limit + 1)) == 0 && graph_.bounds(a).high <= 2 * limit + 1) {
            const Id mask = graph_.with(Op::IMul, graph_.shift(a, -width_of_bits(limit)), limit);
            return graph_.with(Op::BitwiseAnd, graph_.make(Op::BitwiseOr, a, mask), limit);
        }
        return choose(at_least(a, b, 0, is_signed), b, a, bits, false);
    }

    Id quotient(Id x, Word divisor) {
        const std::uint64_t most = graph_.bounds(x).high;
        if (divisor < 3 || most >= kLargest || divisor >= kLargest) return 0;
        // With d = 2^n - 1 and t = x + 1, it is (t + (t >> n)) >> n for quotients below 2^n.
        const int n = width_of_bits(divisor);
        if (divisor == low_ones(n) && most / divisor <= divisor) {
            const Id next = graph_.narrowed(graph_.with(Op::IAdd, x, 1), anything(Word{}));
            return graph_.shift(graph_.make(Op::IAdd, next, graph_.shift(next, -n)), -n);
        }
        // The shortest reciprocal whose error does not show.
        for (int places = n; places < 24; ++places) {
            const Word factor = shifted(1, places) / divisor + 1;
            if (most * factor >= kLargest) break;
            if (most * (factor * divisor - shifted(1, places)) < shifted(1, places))
                return graph_.shift(graph_.with(Op::IMul, x, factor), -places);
        }
        return 0;
    }

    WordGraph& graph_;
    Meanings& meanings_;
};

}  // namespace

std::optional<BitMap> without_choices(WordGraph& graph, Meanings& meanings, Id id, bool multiplies) {
    const Id form = Forms(graph, meanings).without_choices(id, multiplies);
    return form != 0 ? std::optional(meanings.map(form)) : std::nullopt;
}

std::optional<BitMap> in_fewer_bits(WordGraph& graph, Meanings& meanings, Id id, Word needed, int room) {
    return Forms(graph, meanings).in_fewer_bits(id, needed, room);
}

}  // namespace whittle::passes
