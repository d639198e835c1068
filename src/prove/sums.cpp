// The arithmetic of terms: polynomials modulo the word's size. A sum whose low part cannot carry into the
// rest is wired from two sums, so that two lanes in one word become the lanes themselves.
#include "prove/terms.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

/// Larger products are not multiplied out.
constexpr std::size_t kMostMonomials = 96;
constexpr std::size_t kMostFactors = 6;
/// The extremes of a polynomial in so many atoms are found by trying each corner.
constexpr std::size_t kMostCornerAtoms = 6;
/// Below this, doubles count exactly.
constexpr double kExact = 0x1p52;

std::uint64_t magnitude(std::int64_t value) {
    return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}
std::uint64_t wrapped(double value) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)); }

}  // namespace

void Terms::expand(Term term, std::uint64_t times, Polynomial& into) {
    const Node& node = nodes_[term];
    if (node.kind == Kind::Constant || node.kind == Kind::Sum) {
        into[kFalse] += times * node.value;
        for (std::size_t i = 0; i < node.args.size(); ++i) into[node.args[i]] += times * node.data[i];
    } else if (node.kind == Kind::Remainder) {
        expand(node.args[0], times, into);
        expand(multiply(node.args[1], divide(Kind::Quotient, node.args[0], node.args[1])), 0 - times, into);
    } else if (node.kind == Kind::Wires) {
        into[kFalse] += times * node.value;
        for (std::size_t i = 0; i < node.data.size(); ++i) {
            const Run run = node.run(i);
            const Term source = node.args[run.operand];
            std::uint64_t weight = times << run.to;
            if (run.is_inverted != 0) {
                into[kFalse] += weight * lane_mask(run.length);
                weight = 0 - weight;
            }
            if (run.from == 0 && width(source) == node.width &&
                (run.to + run.length == node.width || nodes_[source].high <= lane_mask(run.length))) {
                expand(source, weight, into);
                continue;
            }
            Wires part(node.width);
            for (unsigned bit = 0; bit < run.length; ++bit) part[bit] = wire_of(source, run.from + bit);
            into[join(part)] += weight;
        }
    } else {
        into[term] += times;
    }
}

/// Without the constant, and with signed coefficients.
std::optional<std::pair<double, double>> Terms::extremes(const Polynomial& polynomial, unsigned width) const {
    const auto factors = [&](const Term& monomial) {
        const Node& node = nodes_[monomial];
        return node.kind == Kind::Product ? std::span<const Term>(node.args) : std::span(&monomial, 1);
    };
    double low = 0;
    double high = 0;
    double size = 0;
    bool has_products = false;
    bool has_squares = false;
    TermList atoms;
    for (const auto& [monomial, coefficient] : polynomial) {
        if (monomial == kFalse) continue;
        auto from = static_cast<double>(sign_extend(coefficient, width));
        double to = from;
        for (const Term factor : factors(monomial)) {
            from *= static_cast<double>(nodes_[factor].low);
            to *= static_cast<double>(nodes_[factor].high);
            if (atoms.size() <= kMostCornerAtoms && std::ranges::count(atoms, factor) == 0)
                atoms.push_back(factor);
            has_squares |= std::ranges::count(factors(monomial), factor) > 1;
        }
        has_products |= factors(monomial).size() > 1;
        low += std::min(from, to);
        high += std::max(from, to);
        size += std::fabs(to);
    }
    if (!(size < kExact)) return std::nullopt;
    if (!has_products || has_squares || atoms.size() > kMostCornerAtoms) return std::pair(low, high);
    // It is linear in each atom, so its extremes lie at corners.
    std::swap(low, high);
    for (unsigned corner = 0; corner < 1U << atoms.size(); ++corner) {
        double total = 0;
        for (const auto& [monomial, coefficient] : polynomial) {
            if (monomial == kFalse) continue;
            auto value = static_cast<double>(sign_extend(coefficient, width));
            for (const Term factor : factors(monomial)) {
                const bool is_high = (corner >> (std::ranges::find(atoms, factor) - atoms.begin()) & 1) != 0;
                value *= static_cast<double>(is_high ? nodes_[factor].high : nodes_[factor].low);
            }
            total += value;
        }
        low = std::min(low, total);
        high = std::max(high, total);
    }
    return std::pair(low, high);
}

/// The sum as `lower + (upper << at)`, if `lower` always fits in `at` bits.
std::optional<Term> Terms::split_sum(const Polynomial& polynomial, unsigned width, unsigned at,
                                     bool is_signed) {
    const auto low_part = [&](std::uint64_t coefficient) {
        return is_signed ? sign_extend(coefficient & lane_mask(at), at)
                         : static_cast<std::int64_t>(coefficient & lane_mask(at));
    };
    for (const auto& [monomial, coefficient] : polynomial) {
        const std::uint64_t low = magnitude(low_part(coefficient));
        if (monomial != kFalse && low != 0 &&
            nodes_[monomial].high - nodes_[monomial].low > lane_mask(at) / low)
            return std::nullopt;
    }
    Polynomial lower;
    Polynomial upper;
    for (const auto& [monomial, coefficient] : polynomial) {
        if (monomial == kFalse) continue;
        const std::int64_t low = low_part(coefficient);
        const std::int64_t high =
            sign_extend((coefficient - static_cast<std::uint64_t>(low)) & lane_mask(width), width) >> at;
        // Both parts must be smaller, or splitting would not end.
        if (high != 0 &&
            std::max(magnitude(low), magnitude(high)) >= magnitude(sign_extend(coefficient, width)))
            return std::nullopt;
        if (low != 0) lower[monomial] = static_cast<std::uint64_t>(low) & lane_mask(width);
        if (high != 0) upper[monomial] = static_cast<std::uint64_t>(high);
    }
    const auto range = upper.empty() ? std::nullopt : extremes(lower, width);
    if (!range) return std::nullopt;
    const std::uint64_t offset = polynomial.at(kFalse);
    const std::uint64_t start = (offset + wrapped(range->first)) & lane_mask(at);
    if (wrapped(range->second - range->first) > lane_mask(at) - start) return std::nullopt;
    lower[kFalse] = start - wrapped(range->first);
    upper[kFalse] =
        static_cast<std::uint64_t>(sign_extend((offset - lower[kFalse]) & lane_mask(width), width) >> at);
    Wires result = wires(sum(std::move(lower), width));
    const Wires rest = wires(sum(std::move(upper), width));
    std::copy(rest.begin(), rest.end() - at, result.begin() + at);
    return join(result);
}

Term Terms::sum(Polynomial polynomial, unsigned width) {
    const std::uint64_t all = lane_mask(width);
    for (auto& entry : polynomial) entry.second &= all;
    std::erase_if(polynomial, [](const auto& entry) { return entry.second == 0; });
    const std::uint64_t offset = polynomial[kFalse];
    if (polynomial.size() == 1) return constant(width, offset);
    if (polynomial.size() == 2 && offset == 0 && polynomial.rbegin()->second == 1)
        return polynomial.rbegin()->first;
    budget.spend(polynomial.size());
    for (unsigned at = width - 1; at > 0; --at) {
        for (const bool is_signed : {false, true}) {
            if (const std::optional<Term> split = split_sum(polynomial, width, at, is_signed)) return *split;
        }
    }
    Node node{Kind::Sum, width, offset, {}, {}, 0, all};
    for (const auto& [monomial, coefficient] : polynomial) {
        if (monomial == kFalse) continue;
        node.args.push_back(monomial);
        node.data.push_back(coefficient);
    }
    if (const auto range = extremes(polynomial, width)) {
        const std::uint64_t start = (offset + wrapped(range->first)) & all;
        if (const std::uint64_t span = wrapped(range->second - range->first); span <= all - start) {
            node.low = start;
            node.high = start + span;
        }
    }
    return intern(std::move(node));
}

Term Terms::add(Term a, Term b) {
    if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
    if (width(a) == 1) return differ(a, b);
    Polynomial polynomial;
    expand(a, 1, polynomial);
    expand(b, 1, polynomial);
    return sum(std::move(polynomial), width(a));
}

Term Terms::subtract(Term a, Term b) {
    if (is_zero(b)) return a;
    if (width(a) == 1) return differ(a, b);
    Polynomial polynomial;
    expand(a, 1, polynomial);
    expand(b, ~0ULL, polynomial);
    return sum(std::move(polynomial), width(a));
}

std::optional<std::uint64_t> Terms::distance(Term a, Term b) {
    Polynomial polynomial;
    expand(a, 1, polynomial);
    expand(b, ~0ULL, polynomial);
    const std::uint64_t all = lane_mask(width(a));
    for (const auto& [monomial, coefficient] : polynomial) {
        if (monomial != kFalse && (coefficient & all) != 0) return std::nullopt;
    }
    return polynomial[kFalse] & all;
}

Term Terms::multiply(Term a, Term b) {
    const unsigned bits = width(a);
    if (bits == 1) return both(a, b);
    if (known(a)) std::swap(a, b);
    if (const auto factor = known(b); factor && std::has_single_bit(*factor) && std::has_single_bit(bits))
        return shift(Kind::ShiftLeft, a, like(a, static_cast<unsigned>(std::countr_zero(*factor))));
    std::array<Polynomial, 2> sides;
    expand(a, 1, sides[0]);
    expand(b, 1, sides[1]);
    for (Polynomial& side : sides)
        std::erase_if(side, [&](const auto& entry) { return (entry.second & lane_mask(bits)) == 0; });
    const auto whole = [&] { return intern({Kind::Product, bits, 0, {std::min(a, b), std::max(a, b)}}); };
    if (!known(b) && sides[0].size() * sides[1].size() > kMostMonomials) return whole();
    Polynomial product;
    for (const auto& [x, of_x] : sides[0]) {
        for (const auto& [y, of_y] : sides[1]) {
            TermList factors;
            for (const Term each : {x, y}) {
                if (nodes_[each].kind == Kind::Product)
                    factors.insert(factors.end(), nodes_[each].args.begin(), nodes_[each].args.end());
                else if (each != kFalse)
                    factors.push_back(each);
            }
            if (factors.size() > kMostFactors) return whole();
            std::ranges::sort(factors);
            const Term monomial = x == kFalse || y == kFalse
                                      ? std::max(x, y)
                                      : intern({Kind::Product, bits, 0, std::move(factors)});
            product[monomial] += of_x * of_y;
        }
    }
    return sum(std::move(product), bits);
}

Term Terms::divide(Kind kind, Term a, Term b) {
    const bool is_quotient = kind == Kind::Quotient;
    if (is_zero(b) || nodes_[a].high < nodes_[b].low) return is_quotient ? like(a, 0) : a;
    const std::optional<std::uint64_t> divisor = known(b);
    if (const auto value = known(a); value && divisor)
        return like(a, is_quotient ? *value / *divisor : *value % *divisor);
    if (divisor && std::has_single_bit(*divisor)) {
        return is_quotient
                   ? shift(Kind::ShiftRight, a, like(a, static_cast<unsigned>(std::countr_zero(*divisor))))
                   : both(a, like(a, *divisor - 1));
    }
    return intern({kind, width(a), 0, {a, b}});
}

}  // namespace whittle::prove
