// Terms over words of 1 to 64 bits. Equal terms are shared, and three normal forms make many equal:
// booleans are decision diagrams, moved and masked bits are wiring, and sums of products are polynomials.
#pragma once

#include "prove/budget.hpp"
#include "spirv/enums.gen.hpp"
#include "support/number.hpp"

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace whittle::prove {

/// A term's operands have smaller numbers than it has.
using Term = std::uint32_t;
using TermList = std::vector<Term>;
inline constexpr Term kFalse = 0;
inline constexpr Term kTrue = 1;

enum class Kind : std::uint8_t {
    Constant,
    Unknown,  ///< an input, or any function of its operands; `value` numbers its name
    /// The same, but of the operands in neighbouring invocations too. Two are equal only if their operands
    /// are equal for all inputs.
    Neighbours,
    Row,    ///< the row of spirv/operations.inc in the low 16 bits of `value`; the rest tells variants apart
    Wires,  ///< `value`, and a `Run` for each of `data`
    Sum,    ///< `value`, and each operand times its `data`
    Product,
    And,
    Or,
    Xor,
    Choice,  ///< if, then, else
    Equal,
    Below,  ///< unsigned, as are those that follow
    Least,
    ShiftLeft,  ///< by the low bits of the second operand
    ShiftRight,
    Quotient,   ///< 0 for a divisor of 0
    Remainder,  ///< the dividend for a divisor of 0
};

/// Consecutive bits of one operand of a Wires.
struct Run {
    std::uint8_t operand, from, length, to;
    std::uint32_t is_inverted;
};

struct Node {
    Kind kind = Kind::Constant;
    unsigned width = 1;
    std::uint64_t value = 0;
    TermList args{};
    std::vector<std::uint64_t> data{};
    /// Its unsigned range, whatever the unknowns are.
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    Run run(std::size_t index) const { return std::bit_cast<Run>(data[index]); }
    spirv::Op op() const { return static_cast<spirv::Op>(value & 0xFFFF); }
    bool is_unknown() const { return kind == Kind::Unknown || kind == Kind::Neighbours; }
};

/// One bit of a term that is no Wires, perhaps inverted. 0 and 1 are the constants.
using Wire = std::uint32_t;
using Wires = std::vector<Wire>;
constexpr Wire wire_of(Term term, unsigned bit) { return term << 7 | bit << 1; }
constexpr Term source_of(Wire wire) { return wire >> 7; }
constexpr unsigned bit_of(Wire wire) { return wire >> 1 & 63; }

constexpr std::uint64_t scramble(std::uint64_t hash, std::uint64_t value) {
    hash = (hash + value + 0x632BE59BD9B4E019ULL) * 0x9E3779B97F4A7C15ULL;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ULL;
    return hash ^ hash >> 32;
}

class Terms {
public:
    explicit Terms(Budget& its_budget);

    Budget& budget;

    const Node& operator[](Term term) const { return nodes_[term]; }
    unsigned width(Term term) const { return nodes_[term].width; }
    std::optional<std::uint64_t> known(Term term) const {
        return nodes_[term].kind == Kind::Constant ? std::optional(nodes_[term].value) : std::nullopt;
    }
    bool is_zero(Term term) const { return nodes_[term].high == 0; }
    const std::string& name(Term unknown) const { return names_[nodes_[unknown].value]; }

    Term constant(unsigned width, std::uint64_t value);
    Term like(Term other, std::uint64_t value) { return constant(width(other), value); }
    Term unknown(const std::string& name, unsigned width, TermList args = {}, Kind kind = Kind::Unknown);
    /// An operation on floats. operations.cpp has it.
    Term row(spirv::Op op, unsigned width, TermList args, unsigned variant = 0);

    // Bitwise, and so for booleans too.
    Term invert(Term a);
    Term both(Term a, Term b) { return bitwise(Kind::And, a, b); }
    Term either(Term a, Term b) { return bitwise(Kind::Or, a, b); }
    Term differ(Term a, Term b) { return bitwise(Kind::Xor, a, b); }
    Term implies(Term a, Term b) { return choose(a, b, kTrue); }
    Term choose(Term condition, Term a, Term b);
    /// A simple boolean that equals `condition` wherever `care` holds.
    Term within(Term care, Term condition);
    /// Whether a boolean is a branch of a decision diagram: a Choice on an atom above all in its arms.
    bool is_decision(Term term) const { return nodes_[term].kind == Kind::Choice && width(term) == 1; }

    Term equal(Term a, Term b);
    Term nonzero(Term a) { return invert(equal(a, like(a, 0))); }
    Term below(Term a, Term b);
    Term least(Term a, Term b);

    Wires wires(Term term) const;
    Term join(const Wires& wires);
    Term slice(Term a, unsigned from, unsigned length);
    Term resize(Term a, unsigned width, bool is_signed = false);
    /// A boolean in each bit of a word.
    Term spread(Term condition, unsigned width) { return resize(condition, width, true); }
    Term shift(Kind kind, Term a, Term by);

    // sums.cpp has these.
    Term add(Term a, Term b);
    Term subtract(Term a, Term b);
    Term multiply(Term a, Term b);
    Term divide(Kind kind, Term a, Term b);

    /// The terms that `roots` are made of, operands first. It does not look into those that `stops` names.
    TermList cone(std::span<const Term> roots, const std::function<bool(Term)>& stops = {});
    /// The same operation on other operands.
    Term rebuild(Term term, const TermList& args);

private:
    /// Coefficients by monomial. That of kFalse is the constant.
    using Polynomial = std::map<Term, std::uint64_t>;

    Term intern(Node node);
    void find_range(Node& node) const;
    Term bitwise(Kind kind, Term a, Term b);
    Term boolean_of(Wire wire);
    Term top_of(Term boolean) const { return is_decision(boolean) ? nodes_[boolean].args[0] : boolean; }
    Term cofactor(Term boolean, Term atom, bool value) const;
    Term decision(Term atom, Term a, Term b);
    std::optional<Term> decide(Term condition, Term a, Term b, unsigned& steps);
    Term restrict_to(Term care, Term condition, std::map<std::pair<Term, Term>, Term>& done);
    Term choose_word(Term condition, Term a, Term b);

    void expand(Term term, std::uint64_t times, Polynomial& into);
    Term sum(Polynomial polynomial, unsigned width);
    std::optional<Term> split_sum(const Polynomial& polynomial, unsigned width, unsigned at, bool is_signed);
    std::optional<std::pair<double, double>> extremes(const Polynomial& polynomial, unsigned width) const;
    std::optional<std::uint64_t> distance(Term a, Term b);

    struct Hash {
        std::size_t operator()(const std::array<Term, 3>& key) const {
            return scramble(std::uint64_t{key[0]} << 32 | key[1], key[2]);
        }
    };

    std::deque<Node> nodes_;
    std::unordered_multimap<std::uint64_t, Term> by_hash_;
    std::unordered_map<std::array<Term, 3>, Term, Hash> decided_;
    std::vector<std::string> names_;
    std::unordered_map<std::string, std::uint64_t> name_numbers_;
    std::vector<std::uint32_t> seen_;  // by term: the last call of `cone` that met it
    std::uint32_t walks_ = 0;
};

/// Copies terms with some of their parts replaced.
class Substitution {
public:
    /// One that holds only for some inputs must not be `universal`: it then leaves Neighbours as they are.
    Substitution(Terms& terms, bool is_universal) : terms_(terms), is_universal_(is_universal) {}

    void replace(Term from, Term to) { done_[from] = to; }
    Term operator()(Term term);

    /// If set, it has the last word on each term that is copied.
    std::function<Term(Term original, Term copy)> finish;

private:
    Terms& terms_;
    bool is_universal_;
    std::unordered_map<Term, Term> done_;
};

}  // namespace whittle::prove
