// Terms become gates, and gates become clauses for CaDiCaL. Products, quotients, floats and unknown functions
// start as free words, and assumptions are left out. Each is put in only when a solution has misused it.
#include "prove/search.hpp"

#include "prove/lemmas.hpp"
#include "prove/operations.hpp"

#include <cadical.hpp>

#include <algorithm>
#include <set>

namespace whittle::prove {
namespace {

using Literal = int;
using Bits = std::vector<Literal>;
constexpr Literal kOne = 1;
constexpr Literal kZero = -1;

/// Equal gates are shared. So are parities of the same inputs, however they are bracketed, since a solver is
/// slow to find that out.
class Gates : CaDiCaL::Terminator, CaDiCaL::Learner {
public:
    explicit Gates(Budget& budget) : budget_(budget) {
        solver_.set("quiet", 1);
        solver_.set("phase", 0);
        solver_.connect_terminator(this);
        solver_.connect_learner(this);
        clause({kOne});
    }
    Gates(const Gates&) = delete;
    Gates& operator=(const Gates&) = delete;
    ~Gates() override {
        solver_.disconnect_terminator();
        solver_.disconnect_learner();
    }

    Literal fresh() {
        budget_.spend(3);
        return ++last_;
    }
    void clause(std::initializer_list<Literal> literals) {
        for (const Literal literal : literals) solver_.add(literal);
        solver_.add(0);
    }

    Literal both(Literal a, Literal b) {
        if (a == kZero || b == kZero || a == -b) return kZero;
        if (a == kOne || a == b) return b;
        if (b == kOne) return a;
        Literal& out = gates_[{std::min(a, b), std::max(a, b), 0}];
        if (out != 0) return out;
        out = fresh();
        clause({-out, a}), clause({-out, b}), clause({out, -a, -b});
        return out;
    }
    Literal either(Literal a, Literal b) { return -both(-a, -b); }

    Literal differ(Literal a, Literal b) {
        constexpr std::size_t kLongestParity = 40;
        if (a < 0 || b < 0) return (a < 0) == (b < 0) ? differ(-a, -b) : -differ(std::abs(a), std::abs(b));
        if (a == kOne || b == kOne) return a == kOne ? -b : -a;
        Bits inputs;
        std::ranges::set_symmetric_difference(inputs_of(a), inputs_of(b), std::back_inserter(inputs));
        if (inputs.size() < 2) return inputs.empty() ? kZero : inputs[0];
        if (inputs.size() > kLongestParity) inputs = {std::min(a, b), std::max(a, b)};
        Literal& out = parities_[inputs];
        if (out != 0) return out;
        out = fresh();
        inputs_[out] = inputs;
        clause({-out, a, b}), clause({-out, -a, -b}), clause({out, -a, b}), clause({out, a, -b});
        return out;
    }

    Literal choose(Literal condition, Literal a, Literal b) {
        if (condition < 0) return choose(-condition, b, a);
        if (condition == kOne || a == b) return a;
        if (a == -b) return differ(condition, b);
        if (std::abs(a) == kOne) return a == kOne ? either(condition, b) : both(-condition, b);
        if (std::abs(b) == kOne) return b == kOne ? either(-condition, a) : both(condition, a);
        if (a < 0) return -choose(condition, -a, -b);
        Literal& out = gates_[{condition, a, b}];
        if (out != 0) return out;
        out = fresh();
        clause({-condition, -a, out}), clause({-condition, a, -out}), clause({condition, -b, out});
        clause({condition, b, -out}), clause({-a, -b, out}), clause({a, b, -out});
        return out;
    }

    /// `conflicts` is what may still be spent.
    Answer solve(int& conflicts) {
        constexpr int kSatisfiable = 10;
        constexpr int kUnsatisfiable = 20;
        if (conflicts <= 0) return Answer::Open;
        solver_.reserve(last_);
        solver_.limit("conflicts", conflicts);
        learned_ = 0;
        const int result = solver_.solve();
        conflicts -= static_cast<int>(learned_) + 1;
        budget_.spend(terminate() ? budget_.left() : work());
        return result == kUnsatisfiable ? Answer::Holds
               : result == kSatisfiable ? Answer::Fails
                                        : Answer::Open;
    }
    std::uint64_t value(const Bits& bits) {
        std::uint64_t result = 0;
        for (std::size_t i = 0; i < bits.size(); ++i)
            result |= std::uint64_t{(solver_.val(std::abs(bits[i])) > 0) == (bits[i] > 0)} << i;
        return result;
    }

private:
    Bits inputs_of(Literal literal) const {
        const auto found = inputs_.find(literal);
        return found != inputs_.end() ? found->second : Bits{literal};
    }
    std::uint64_t work() const {
        const auto size = static_cast<std::uint64_t>(last_);
        return 50 + size / 4 + learned_ * (40 + size / 300);
    }
    bool terminate() override { return work() >= budget_.left() || budget_.is_late(); }
    bool learning(int /*size*/) override {
        ++learned_;
        return false;
    }
    void learn(int /*literal*/) override {}

    Budget& budget_;
    CaDiCaL::Solver solver_;
    Literal last_ = kOne;
    std::uint64_t learned_ = 0;
    std::map<std::array<Literal, 3>, Literal> gates_;
    std::map<Bits, Literal> parities_;
    std::unordered_map<Literal, Bits> inputs_;
};

class Circuit {
public:
    explicit Circuit(Terms& terms) : gates(terms.budget), terms_(terms) {}

    Gates gates;
    /// The free words that stand for something.
    TermList loose;

    /// Terms below `floor` are free words, and stand for nothing.
    void require(Term claim, bool holds, Term floor = 0) {
        for (const Term term :
             terms_.cone({&claim, 1}, [&](Term t) { return t < floor || bits_.contains(t); })) {
            if (bits_.contains(term)) continue;
            const Node& node = terms_[term];
            const bool is_loose = node.is_unknown() || node.kind == Kind::Row || node.kind == Kind::Product ||
                                  node.kind >= Kind::Quotient;
            const bool is_free = node.kind != Kind::Constant && (is_loose || term < floor);
            if (is_loose && term >= floor) loose.push_back(term);
            Bits bits = is_free ? free_word(node) : build(node);
            std::fill(bits.begin() + static_cast<int>(std::bit_width(node.high)), bits.end(), kZero);
            bits_[term] = std::move(bits);
        }
        gates.clause({holds ? bits_.at(claim)[0] : -bits_.at(claim)[0]});
    }
    std::uint64_t value(Term term) { return gates.value(bits_.at(term)); }

    /// Makes a product or a quotient exact.
    void tighten(Term term) { gates.clause({equal(bits_.at(term), build(terms_[term]))}); }
    /// Two uses of one function agree if their operands do.
    void relate(Term a, Term b) {
        Literal same = kOne;
        for (std::size_t i = 0; i < terms_[a].args.size(); ++i)
            same = gates.both(same, equal(bits_.at(terms_[a].args[i]), bits_.at(terms_[b].args[i])));
        for (std::size_t i = 0; i < terms_.width(a); ++i) {
            gates.clause({-same, bits_.at(a)[i], -bits_.at(b)[i]});
            gates.clause({-same, -bits_.at(a)[i], bits_.at(b)[i]});
        }
    }

private:
    static Bits constant(std::size_t width, std::uint64_t value) {
        Bits bits;
        for (std::size_t i = 0; i < width; ++i) bits.push_back((value >> i & 1) != 0 ? kOne : kZero);
        return bits;
    }
    Bits free_word(const Node& node) {
        Bits bits(node.width, kZero);
        for (unsigned i = 0; i < node.width && node.high >> i != 0; ++i) bits[i] = gates.fresh();
        gates.clause({-below(constant(node.width, node.high), bits)});
        gates.clause({-below(bits, constant(node.width, node.low))});
        return bits;
    }
    Literal equal(const Bits& a, const Bits& b) {
        Literal all = kOne;
        for (std::size_t i = 0; i < a.size(); ++i) all = gates.both(all, -gates.differ(a[i], b[i]));
        return all;
    }
    Literal below(const Bits& a, const Bits& b) {
        Literal less = kZero;
        for (std::size_t i = 0; i < a.size(); ++i) less = majority(-a[i], b[i], less);
        return less;
    }
    Literal majority(Literal a, Literal b, Literal c) {
        if (std::abs(b) == kOne) std::swap(a, b);
        if (std::abs(c) == kOne) std::swap(a, c);
        if (std::abs(a) == kOne) return a == kOne ? gates.either(b, c) : gates.both(b, c);
        return gates.choose(gates.differ(a, b), c, std::min(a, b));
    }
    Bits choose(Literal condition, Bits a, const Bits& b) {
        for (std::size_t i = 0; i < a.size(); ++i) a[i] = gates.choose(condition, a[i], b[i]);
        return a;
    }
    /// Adds `b << shift` to `a`, or subtracts it.
    void add(Bits& a, const Bits& b, std::size_t shift, bool subtracts) {
        Literal carry = subtracts ? kOne : kZero;
        for (std::size_t i = shift; i < a.size(); ++i) {
            const Literal other = subtracts ? -b[i - shift] : b[i - shift];
            const Literal total = gates.differ(gates.differ(a[i], other), carry);
            if (i + 1 < a.size()) carry = majority(a[i], other, carry);
            a[i] = total;
        }
    }
    Bits multiply(const Bits& a, const Bits& b) {
        const Bits zero = constant(a.size(), 0);
        Bits product = zero;
        for (std::size_t i = 0; i < a.size(); ++i) add(product, choose(b[i], a, zero), i, false);
        return product;
    }
    Bits divide(const Bits& a, Bits b, bool wants_quotient) {
        const Literal is_zero = equal(b, constant(b.size(), 0));
        b.push_back(kZero);
        const auto top = static_cast<std::size_t>(
            b.rend() - std::find_if(b.rbegin(), b.rend(), [](Literal bit) { return bit != kZero; }));
        Bits rest = constant(b.size(), 0);
        Bits quotient(a.size());
        for (std::size_t i = a.size(); i-- > 0;) {
            std::rotate(rest.begin(), rest.end() - 1, rest.end());
            rest[0] = a[i];
            quotient[i] = -below(rest, b);
            Bits less = rest;
            add(less, b, 0, true);
            rest = choose(quotient[i], less, rest);
            std::fill(rest.begin() + static_cast<std::ptrdiff_t>(top), rest.end(), kZero);
        }
        rest.pop_back();
        return wants_quotient ? choose(is_zero, constant(a.size(), 0), quotient) : choose(is_zero, a, rest);
    }
    Bits shift(Bits a, const Bits& by, bool is_left) {
        for (std::size_t step = 0; step < by.size(); ++step) {
            Bits moved(a.size(), kZero);
            const std::size_t distance = std::size_t{1} << step;
            for (std::size_t i = distance; i < a.size(); ++i)
                moved[is_left ? i : i - distance] = a[is_left ? i - distance : i];
            a = choose(by[step], moved, a);
        }
        return a;
    }

    Bits build(const Node& node) {
        const auto arg = [&](std::size_t i) -> const Bits& { return bits_.at(node.args[i]); };
        Bits out = constant(node.width, node.value);
        switch (node.kind) {
        case Kind::Wires:
            for (std::size_t i = 0; i < node.data.size(); ++i) {
                const Run run = node.run(i);
                for (unsigned bit = 0; bit < run.length; ++bit)
                    out[run.to + bit] = arg(run.operand)[run.from + bit] * (run.is_inverted != 0 ? -1 : 1);
            }
            return out;
        case Kind::Sum:
            for (std::size_t i = 0; i < node.args.size(); ++i) {
                // A run of ones in a coefficient is one subtraction and one addition.
                std::uint64_t rest = node.data[i];
                for (unsigned at = 0; at < node.width; ++at, rest >>= 1) {
                    if (rest % 2 == 0) continue;
                    const bool subtracts = rest % 4 == 3;
                    add(out, arg(i), at, subtracts);
                    if (subtracts) ++rest;
                }
            }
            return out;
        case Kind::Product:
            out = arg(0);
            for (std::size_t i = 1; i < node.args.size(); ++i) out = multiply(out, arg(i));
            return out;
        case Kind::And:
        case Kind::Or:
        case Kind::Xor:
            for (unsigned i = 0; i < node.width; ++i) {
                out[i] = node.kind == Kind::And  ? gates.both(arg(0)[i], arg(1)[i])
                         : node.kind == Kind::Or ? gates.either(arg(0)[i], arg(1)[i])
                                                 : gates.differ(arg(0)[i], arg(1)[i]);
            }
            return out;
        case Kind::Choice: return choose(arg(0)[0], arg(1), arg(2));
        case Kind::Equal: return {equal(arg(0), arg(1))};
        case Kind::Below: return {below(arg(0), arg(1))};
        case Kind::Least: return choose(below(arg(0), arg(1)), arg(0), arg(1));
        case Kind::ShiftLeft:
        case Kind::ShiftRight: return shift(arg(0), arg(1), node.kind == Kind::ShiftLeft);
        case Kind::Quotient:
        case Kind::Remainder: return divide(arg(0), arg(1), node.kind == Kind::Quotient);
        default: return out;
        }
    }

    Terms& terms_;
    std::unordered_map<Term, Bits> bits_;
};

/// What one solution got wrong.
struct Misuses {
    std::vector<std::pair<Term, Term>> unequal;  ///< uses of one function, on equal operands
    TermList miscomputed;
    TermList points;  ///< for each of those, a claim of its value on these operands
};

Misuses read_solution(Terms& terms, Circuit& circuit, Model& model) {
    Misuses misuses;
    std::map<std::vector<std::uint64_t>, Term> uses;
    for (const Term term : circuit.loose) {
        const Node& node = terms[term];
        const std::uint64_t value = circuit.value(term);
        std::vector<std::uint64_t> args;
        for (const Term arg : node.args) args.push_back(circuit.value(arg));
        std::vector<std::uint64_t> key = args;
        for (const Term arg : node.args) key.push_back(terms.width(arg));
        key.insert(key.end(), {static_cast<std::uint64_t>(node.kind), node.width, node.value});
        const Term first = uses.try_emplace(key, term).first->second;
        if (node.kind != Kind::Neighbours && circuit.value(first) != value)
            misuses.unequal.emplace_back(first, term);
        if (node.is_unknown()) {
            model.set(node, args, value);
        } else if (const auto [right, is_exact] = value_of(terms, node, args); right != value) {
            Term here = is_exact && node.kind == Kind::Row ? kTrue : kFalse;
            for (std::size_t i = 0; i < args.size() && here != kFalse; ++i)
                here = terms.both(here, terms.equal(node.args[i], terms.like(node.args[i], args[i])));
            misuses.miscomputed.push_back(term);
            misuses.points.push_back(
                here == kFalse ? kTrue : terms.implies(here, terms.equal(term, terms.like(term, right))));
        }
    }
    return misuses;
}

}  // namespace

Answer search(Terms& terms, Term claim, std::span<const Term> assumptions, int most_conflicts, Model& model) {
    // A round counts as so many conflicts, and a float operation in full as so many more.
    constexpr int kRound = 20;
    constexpr int kFloat = 1500;
    Circuit circuit(terms);
    circuit.require(claim, false);
    for (const Term term : terms.cone({&claim, 1})) {
        if (const std::optional<Term> lemma = range_test_lemma(terms, term)) circuit.require(*lemma, true);
    }
    TermList roots(assumptions.begin(), assumptions.end());
    roots.push_back(claim);
    std::set<Term> used;
    for (int conflicts = most_conflicts;; conflicts -= kRound) {
        if (const Answer answer = circuit.gates.solve(conflicts); answer != Answer::Fails) return answer;
        model = {};
        const Misuses misuses = read_solution(terms, circuit, model);
        const auto values = model.values(terms, roots);
        bool is_real = values.at(claim) == 0;
        bool has_changed = !misuses.unequal.empty();
        for (const auto& [a, b] : misuses.unequal) circuit.relate(a, b);
        for (const Term assumption : assumptions) {
            if (values.at(assumption) != 0) continue;
            is_real = false;
            if (!used.insert(assumption).second) continue;
            circuit.require(assumption, true);
            has_changed = true;
        }
        if (is_real) return Answer::Fails;
        if (has_changed) continue;
        for (std::size_t i = 0; i < misuses.miscomputed.size(); ++i) {
            const Term term = misuses.miscomputed[i];
            Term lemma = misuses.points[i];
            if (terms[term].kind != Kind::Row) {
                circuit.tighten(term);
                has_changed = true;
            } else if (conflicts > 2 * kFloat && used.insert(term).second) {
                conflicts -= kFloat;
                lemma = ieee_claim(terms, term).value_or(lemma);
            }
            circuit.require(lemma, true);
            has_changed |= lemma != kTrue;
        }
        if (!has_changed) return Answer::Open;
    }
}

bool holds_locally(Terms& terms, Term claim, std::size_t most_terms, int most_conflicts) {
    std::set<Term> closed{claim};
    Term floor = claim;
    for (std::size_t count = 0; count < most_terms && !closed.empty(); ++count) {
        floor = closed.extract(std::prev(closed.end())).value();
        closed.insert(terms[floor].args.begin(), terms[floor].args.end());
    }
    Circuit circuit(terms);
    circuit.require(claim, false, floor);
    return circuit.gates.solve(most_conflicts) == Answer::Holds;
}

}  // namespace whittle::prove
