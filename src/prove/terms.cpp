#include "prove/terms.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

/// A Wire has 25 bits for its term, and memory runs out sooner.
constexpr std::size_t kMostTerms = 1U << 22;
/// A boolean operation that takes more steps becomes an atom of the diagrams.
constexpr unsigned kMostDecisionSteps = 400;

std::uint64_t smear(std::uint64_t value) { return lane_mask(static_cast<unsigned>(std::bit_width(value))); }

/// One bit of And, Or or Xor, where it is a constant or one of the two.
std::optional<Wire> trivial_bit(Kind kind, Wire a, Wire b) {
    if (a > b) std::swap(a, b);
    if (kind == Kind::Xor) {
        if (a <= 1 || (a ^ b) <= 1) return a ^ b;
        return std::nullopt;
    }
    const Wire absorbing = kind == Kind::And ? 0 : 1;
    if (a == absorbing || (a ^ b) == 1) return absorbing;
    if (a <= 1 || a == b) return b;
    return std::nullopt;
}

}  // namespace

Terms::Terms(Budget& its_budget) : budget(its_budget) {
    constant(1, 0);
    constant(1, 1);
}

Term Terms::intern(Node node) {
    budget.spend(1);
    std::uint64_t hash = scramble(node.value, static_cast<unsigned>(node.kind) << 8 | node.width);
    for (const Term arg : node.args) hash = scramble(hash, arg);
    for (const std::uint64_t each : node.data) hash = scramble(hash, each);
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
        const Node& old = nodes_[at->second];
        if (old.kind == node.kind && old.width == node.width && old.value == node.value &&
            old.args == node.args && old.data == node.data)
            return at->second;
    }
    find_range(node);
    if (node.low == node.high && node.kind != Kind::Constant) return constant(node.width, node.low);
    if (nodes_.size() == kMostTerms) throw Exhausted{};
    nodes_.push_back(std::move(node));
    return by_hash_.emplace(hash, static_cast<Term>(nodes_.size() - 1))->second;
}

void Terms::find_range(Node& node) const {
    if (node.kind == Kind::Sum) return;  // `sum` has found it
    const auto arg = [&](std::size_t i) -> const Node& { return nodes_[node.args[i]]; };
    const auto set = [&](std::uint64_t low, std::uint64_t high) { node.low = low, node.high = high; };
    const std::uint64_t all = lane_mask(node.width);
    switch (node.kind) {
    case Kind::Constant: return set(node.value, node.value);
    case Kind::Wires:
        set(node.value, node.value);
        for (std::size_t i = 0; i < node.data.size(); ++i) {
            const Run run = node.run(i);
            const Node& source = arg(run.operand);
            const std::uint64_t mask = lane_mask(run.length);
            const bool is_top = source.high >> run.from <= mask;
            const std::uint64_t low = is_top ? source.low >> run.from : 0;
            const std::uint64_t high = is_top ? source.high >> run.from : mask;
            node.low += (run.is_inverted != 0 ? mask - high : low) << run.to;
            node.high += (run.is_inverted != 0 ? mask - low : high) << run.to;
        }
        return;
    case Kind::Product:
        set(1, 1);
        for (const Term factor : node.args) {
            if (nodes_[factor].high > all / node.high) return set(0, all);
            set(node.low * nodes_[factor].low, node.high * nodes_[factor].high);
        }
        return;
    case Kind::And: return set(0, std::min(arg(0).high, arg(1).high));
    case Kind::Or:
    case Kind::Xor: return set(0, smear(arg(0).high | arg(1).high));
    case Kind::Choice: return set(std::min(arg(1).low, arg(2).low), std::max(arg(1).high, arg(2).high));
    case Kind::Least: return set(std::min(arg(0).low, arg(1).low), std::min(arg(0).high, arg(1).high));
    case Kind::ShiftLeft: return set(0, arg(0).high <= all >> arg(1).high ? arg(0).high << arg(1).high : all);
    case Kind::ShiftRight: return set(0, arg(0).high);
    case Kind::Quotient: return set(0, arg(0).high / std::max<std::uint64_t>(arg(1).low, 1));
    case Kind::Remainder:
        return set(0, arg(1).low > 0 ? std::min(arg(0).high, arg(1).high - 1) : arg(0).high);
    default: return set(0, all);
    }
}

Term Terms::constant(unsigned width, std::uint64_t value) {
    return intern({Kind::Constant, width, value & lane_mask(width)});
}

Term Terms::unknown(const std::string& name, unsigned width, TermList args, Kind kind) {
    const auto [entry, is_new] = name_numbers_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return intern({kind, width, entry->second, std::move(args)});
}

// Booleans

Term Terms::cofactor(Term boolean, Term atom, bool value) const {
    if (top_of(boolean) != atom) return boolean;
    if (boolean == atom) return value ? kTrue : kFalse;
    return nodes_[boolean].args[value ? 1 : 2];
}

Term Terms::decision(Term atom, Term a, Term b) {
    if (a == b) return a;
    return a == kTrue && b == kFalse ? atom : intern({Kind::Choice, 1, 0, {atom, a, b}});
}

std::optional<Term> Terms::decide(Term condition, Term a, Term b, unsigned& steps) {
    if (a == condition) a = kTrue;
    if (b == condition) b = kFalse;
    if (condition == kTrue || a == b) return a;
    if (condition == kFalse) return b;
    if (a == kTrue && b == kFalse) return condition;
    if (const auto found = decided_.find({condition, a, b}); found != decided_.end()) return found->second;
    if (++steps > kMostDecisionSteps) return std::nullopt;
    const Term atom = std::max({top_of(condition), top_of(a), top_of(b)});
    std::array<Term, 2> arms{};
    for (const bool value : {false, true}) {
        const std::optional<Term> arm = decide(cofactor(condition, atom, value), cofactor(a, atom, value),
                                               cofactor(b, atom, value), steps);
        if (!arm) return std::nullopt;
        arms[value ? 1 : 0] = *arm;
    }
    return decided_[{condition, a, b}] = decision(atom, arms[1], arms[0]);
}

Term Terms::choose(Term condition, Term a, Term b) {
    if (condition == kTrue || a == b) return a;
    if (condition == kFalse) return b;
    if (width(a) != 1) return choose_word(condition, a, b);
    unsigned steps = 0;
    const std::optional<Term> result = decide(condition, a, b, steps);
    budget.spend(steps / 4);
    if (result) return *result;
    const Term change = b == kFalse ? a : intern({Kind::Xor, 1, 0, {a, b}});
    const Term masked = intern({Kind::And, 1, 0, {condition, change}});
    return decided_[{condition, a, b}] = b == kFalse ? masked : intern({Kind::Xor, 1, 0, {masked, b}});
}

Term Terms::restrict_to(Term care, Term condition, std::map<std::pair<Term, Term>, Term>& done) {
    if (care <= kTrue || condition <= kTrue || done.size() > kMostDecisionSteps) return condition;
    if (care == condition) return kTrue;
    if (const auto found = done.find({care, condition}); found != done.end()) return found->second;
    budget.spend(1);
    const Term atom = std::max(top_of(care), top_of(condition));
    const Term when = cofactor(care, atom, true);
    const Term unless = cofactor(care, atom, false);
    const auto arm = [&](bool value) {
        return restrict_to(value ? when : unless, cofactor(condition, atom, value), done);
    };
    Term result = condition;
    if (when == kFalse || unless == kFalse) {
        result = arm(unless == kFalse);
    } else if (top_of(condition) == atom) {
        const Term first = arm(true);
        result = choose(atom, first, arm(false));
    } else if (const Term wider = either(when, unless); top_of(wider) < atom) {
        result = restrict_to(wider, condition, done);
    }
    return done[{care, condition}] = result;
}

Term Terms::within(Term care, Term condition) {
    std::map<std::pair<Term, Term>, Term> done;
    return restrict_to(care, condition, done);
}

Term Terms::choose_word(Term condition, Term a, Term b) {
    if (const auto x = known(a), y = known(b); x && y) {
        const Wire bit = wires(condition)[0];
        Wires result;
        for (unsigned i = 0; i < width(a); ++i) {
            const auto otherwise = static_cast<Wire>(*y >> i & 1);
            result.push_back(((*x ^ *y) >> i & 1) != 0 ? bit ^ otherwise : otherwise);
        }
        return join(result);
    }
    const Term opposite = invert(condition);
    for (const bool is_first : {true, false}) {
        const Node& inner = nodes_[is_first ? a : b];
        if (inner.kind != Kind::Choice) continue;
        const Term here = is_first ? condition : opposite;
        const Term other = is_first ? b : a;
        const Term taken = both(here, inner.args[0]);
        if (taken == here || taken == kFalse) return choose(here, inner.args[taken == here ? 1 : 2], other);
        if (inner.args[2] == other) return choose(taken, inner.args[1], other);
        if (inner.args[1] == other) return choose(both(here, invert(inner.args[0])), inner.args[2], other);
    }
    // Of a condition and its opposite, the one that fails when all its atoms do is used.
    Term last = condition;
    while (is_decision(last)) last = nodes_[last].args[2];
    return intern(
        {Kind::Choice, width(a), 0, last == kTrue ? TermList{opposite, b, a} : TermList{condition, a, b}});
}

// Wiring

Wires Terms::wires(Term term) const {
    const Node& node = nodes_[term];
    Wires result(node.width);
    if (node.kind == Kind::Constant || node.kind == Kind::Wires) {
        for (unsigned i = 0; i < node.width; ++i) result[i] = node.value >> i & 1;
        for (std::size_t i = 0; i < node.data.size(); ++i) {
            const Run run = node.run(i);
            for (unsigned bit = 0; bit < run.length; ++bit)
                result[run.to + bit] = wire_of(node.args[run.operand], run.from + bit) | run.is_inverted;
        }
    } else if (is_decision(term) && node.args[1] == kFalse && node.args[2] == kTrue) {
        result[0] = wires(node.args[0])[0] ^ 1;
    } else {
        for (unsigned i = 0; i < node.width && node.high >> i != 0; ++i) result[i] = wire_of(term, i);
    }
    return result;
}

Term Terms::boolean_of(Wire wire) {
    if (wire <= 1) return wire;
    const Term source = source_of(wire);
    const Run run{0, static_cast<std::uint8_t>(bit_of(wire)), 1, 0, 0};
    const Term plain = width(source) == 1
                           ? source
                           : intern({Kind::Wires, 1, 0, {source}, {std::bit_cast<std::uint64_t>(run)}});
    return (wire & 1) != 0 ? invert(plain) : plain;
}

Term Terms::join(const Wires& all) {
    if (all.size() == 1) return boolean_of(all[0]);
    if (const Term source = source_of(all[0]); width(source) == all.size() && wires(source) == all)
        return source;
    Node node{Kind::Wires, static_cast<unsigned>(all.size())};
    for (unsigned at = 0, length = 1; at < all.size(); at += length, length = 1) {
        const Wire first = all[at];
        if (first <= 1) {
            node.value |= std::uint64_t{first} << at;
            continue;
        }
        while (at + length < all.size() && bit_of(first) + length < 64 &&
               all[at + length] == first + 2 * length)
            ++length;
        const auto operand = std::ranges::find(node.args, source_of(first)) - node.args.begin();
        if (operand == std::ssize(node.args)) node.args.push_back(source_of(first));
        const auto byte = [](auto value) { return static_cast<std::uint8_t>(value); };
        node.data.push_back(std::bit_cast<std::uint64_t>(
            Run{byte(operand), byte(bit_of(first)), byte(length), byte(at), first & 1}));
    }
    return node.args.empty() ? constant(node.width, node.value) : intern(std::move(node));
}

Term Terms::slice(Term a, unsigned from, unsigned length) {
    const Wires all = wires(a);
    return join({all.begin() + from, all.begin() + from + length});
}

Term Terms::resize(Term a, unsigned new_width, bool is_signed) {
    if (width(a) == new_width) return a;
    Wires all = wires(a);
    all.resize(new_width, is_signed ? Wire{all.back()} : 0);
    return join(all);
}

Term Terms::invert(Term a) {
    if (width(a) == 1) return choose(a, kFalse, kTrue);
    Wires all = wires(a);
    for (Wire& wire : all) wire ^= 1;
    return join(all);
}

Term Terms::bitwise(Kind kind, Term a, Term b) {
    if (a > b) std::swap(a, b);
    if (width(a) == 1)
        return kind == Kind::And ? choose(a, b, kFalse) : choose(a, kind == Kind::Or ? kTrue : invert(b), b);
    if (is_zero(a) || is_zero(b)) return is_zero(a) == (kind == Kind::And) ? a : b;
    Wires x = wires(a);
    Wires y = wires(b);
    Wires result(x.size());
    std::vector<unsigned> open;
    for (unsigned i = 0; i < x.size(); ++i) {
        if (i > 0 && x[i] == x[i - 1] && y[i] == y[i - 1] && (open.empty() || open.back() != i - 1)) {
            result[i] = result[i - 1];
        } else if (const std::optional<Wire> bit = trivial_bit(kind, x[i], y[i])) {
            result[i] = *bit;
        } else if (width(source_of(x[i])) == 1 && width(source_of(y[i])) == 1) {
            const Term first = boolean_of(x[i]);
            result[i] = wires(bitwise(kind, first, boolean_of(y[i])))[0];
        } else {
            open.push_back(i);
        }
    }
    if (open.empty()) return join(result);
    const Wires rest = wires(intern({kind, width(a), 0, {a, b}}));
    for (const unsigned i : open) result[i] = rest[i];
    return join(result);
}

Term Terms::shift(Kind kind, Term a, Term by) {
    const auto bits = static_cast<unsigned>(std::bit_width(width(a) - 1));
    by = resize(by, bits);
    const std::optional<std::uint64_t> amount = known(by);
    if (!amount) return intern({kind, width(a), 0, {a, by}});
    Wires all = wires(a);
    const auto count = static_cast<std::ptrdiff_t>(*amount);
    kind == Kind::ShiftLeft ? all.insert(all.begin(), *amount, 0)
                            : all.erase(all.begin(), all.begin() + count);
    all.resize(width(a));
    return join(all);
}

// Comparisons

Term Terms::equal(Term a, Term b) {
    if (a == b) return kTrue;
    if (nodes_[a].high < nodes_[b].low || nodes_[b].high < nodes_[a].low) return kFalse;
    if (width(a) == 1) return invert(differ(a, b));
    if (const std::optional<std::uint64_t> gap = distance(a, b)) return *gap == 0 ? kTrue : kFalse;
    if (known(a) || (a > b && !known(b))) std::swap(a, b);
    if (const Node& node = nodes_[a];
        node.kind == Kind::Choice && known(b) && (known(node.args[1]) || known(node.args[2]))) {
        const Term first = equal(node.args[1], b);
        return choose(node.args[0], first, equal(node.args[2], b));
    }
    const Wires x = wires(a);
    const Wires y = wires(b);
    Wires left;
    Wires right;
    bool are_booleans = true;
    for (std::size_t i = 0; i < x.size(); ++i) {
        if ((x[i] ^ y[i]) == 1) return kFalse;
        if (x[i] == y[i] || (i > 0 && x[i] == x[i - 1] && y[i] == y[i - 1])) continue;
        left.push_back(x[i]);
        right.push_back(y[i]);
        are_booleans &= width(source_of(x[i])) == 1 && width(source_of(y[i])) == 1;
    }
    if (are_booleans) {
        Term all = kTrue;
        for (std::size_t i = 0; i < left.size(); ++i) {
            const Term first = boolean_of(left[i]);
            all = both(all, equal(first, boolean_of(right[i])));
        }
        return all;
    }
    if (left.size() == x.size()) return intern({Kind::Equal, 1, 0, {a, b}});
    const Term first = join(left);
    return equal(first, join(right));
}

Term Terms::below(Term a, Term b) {
    if (nodes_[a].high < nodes_[b].low) return kTrue;
    if (a == b || nodes_[a].low >= nodes_[b].high) return kFalse;
    if (width(a) == 1) return both(invert(a), b);
    if (const auto bound = known(a)) return invert(below(b, like(a, *bound + 1)));
    if (const auto bound = known(b); bound && std::has_single_bit(*bound)) {
        const auto from = static_cast<unsigned>(std::countr_zero(*bound));
        return invert(nonzero(slice(a, from, width(a) - from)));
    }
    const Wires x = wires(a);
    const Wires y = wires(b);
    unsigned length = width(a);
    while (length > 1 && x[length - 1] == y[length - 1]) --length;
    if (length == width(a)) return intern({Kind::Below, 1, 0, {a, b}});
    const Term first = slice(a, 0, length);
    return below(first, slice(b, 0, length));
}

Term Terms::least(Term a, Term b) {
    if (a == b || nodes_[a].high <= nodes_[b].low) return a;
    if (nodes_[b].high <= nodes_[a].low) return b;
    return intern({Kind::Least, width(a), 0, {std::min(a, b), std::max(a, b)}});
}

// Copying

TermList Terms::cone(std::span<const Term> roots, const std::function<bool(Term)>& stops) {
    seen_.resize(nodes_.size());
    ++walks_;
    TermList found;
    const auto meet = [&](Term term) {
        if (std::exchange(seen_[term], walks_) != walks_) found.push_back(term);
    };
    for (const Term root : roots) meet(root);
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (stops && stops(found[i])) continue;
        for (const Term arg : nodes_[found[i]].args) meet(arg);
    }
    budget.spend(found.size() / 8);
    std::ranges::sort(found);
    return found;
}

Term Terms::rebuild(Term term, const TermList& args) {
    const Node& node = nodes_[term];
    if (args == node.args) return term;
    switch (node.kind) {
    case Kind::Row: return row(node.op(), node.width, args, static_cast<unsigned>(node.value >> 16));
    case Kind::Wires: {
        Wires result = wires(term);
        for (std::size_t i = 0; i < node.data.size(); ++i) {
            const Run run = node.run(i);
            const Wires source = wires(args[run.operand]);
            for (unsigned bit = 0; bit < run.length; ++bit)
                result[run.to + bit] = source[run.from + bit] ^ run.is_inverted;
        }
        return join(result);
    }
    case Kind::Sum: {
        Polynomial polynomial{{kFalse, node.value}};
        for (std::size_t i = 0; i < args.size(); ++i) expand(args[i], node.data[i], polynomial);
        return sum(std::move(polynomial), node.width);
    }
    case Kind::Product: {
        Term product = args[0];
        for (std::size_t i = 1; i < args.size(); ++i) product = multiply(product, args[i]);
        return product;
    }
    case Kind::And:
    case Kind::Or:
    case Kind::Xor: return bitwise(node.kind, args[0], args[1]);
    case Kind::Choice: return choose(args[0], args[1], args[2]);
    case Kind::Equal: return equal(args[0], args[1]);
    case Kind::Below: return below(args[0], args[1]);
    case Kind::Least: return least(args[0], args[1]);
    case Kind::ShiftLeft:
    case Kind::ShiftRight: return shift(node.kind, args[0], args[1]);
    case Kind::Quotient:
    case Kind::Remainder: return divide(node.kind, args[0], args[1]);
    default: return intern({node.kind, node.width, node.value, args});
    }
}

Term Substitution::operator()(Term term) {
    if (const auto found = done_.find(term); found != done_.end()) return found->second;
    const auto is_kept = [&](Term each) { return !is_universal_ && terms_[each].kind == Kind::Neighbours; };
    for (const Term each : terms_.cone({&term, 1}, [&](Term t) { return done_.contains(t) || is_kept(t); })) {
        if (done_.contains(each)) continue;
        TermList args = terms_[each].args;
        for (Term& arg : args) arg = is_kept(each) ? arg : done_.at(arg);
        const Term copy = terms_.rebuild(each, args);
        done_[each] = finish ? finish(each, copy) : copy;
    }
    return done_.at(term);
}

}  // namespace whittle::prove
