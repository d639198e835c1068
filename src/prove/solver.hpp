// Proves two terms equal, by the cheapest way that works.
#pragma once

#include "prove/search.hpp"

#include <set>

namespace whittle::prove {

class Solver {
public:
    /// Each level of effort allows some thirty times the work of the one before it.
    static constexpr unsigned kEfforts = 4;

    /// The assumptions hold in every invocation.
    Solver(Terms& terms, TermList assumptions);

    /// Whether `a` equals `b` wherever `given` and the assumptions hold.
    Answer equal(Term given, Term a, Term b, unsigned effort);
    /// After an answer of Fails: where.
    const Model& model() const { return model_; }
    /// Whether it can show that no input meets the assumptions.
    bool is_vacuous();

private:
    struct Claim {
        Term given, a, b;
        auto operator<=>(const Claim&) const = default;  // NOLINT(modernize-use-nullptr)
    };
    /// How much a claim has been split already.
    struct Depth {
        unsigned effort = 0;
        unsigned steps = 0;
        unsigned case_bits = 0;
    };

    Answer decide(Claim claim, Depth depth);
    Answer attack(const Claim& claim, Depth depth);
    bool fails_at_random(const Claim& claim);
    Term as_term(const Claim& claim);
    void merge_equal_parts(Claim& claim);
    Term representative(Term term, bool tries);
    void use_given(Claim& claim);
    std::optional<Answer> by_pieces(const Claim& claim, Depth depth);
    Answer by_operands(const Claim& claim, Depth depth);
    Answer by_cases(const Claim& claim, Depth depth);
    /// The terms that only one of the two is made of.
    TermList unshared(const Claim& claim);
    /// Or quotients, or floats.
    bool has_products(const TermList& list) const;

    Terms& terms_;
    TermList assumptions_;
    Simulation simulation_;
    std::optional<std::uint64_t> valid_lanes_;
    Model model_;
    Substitution merged_;
    std::unordered_map<Term, Term> representatives_;
    std::unordered_map<std::uint64_t, TermList> alike_;  // by signature
    unsigned misses_ = 0;
    std::set<Claim> proved_;
    std::map<Claim, unsigned> open_;  // the efforts that were not enough
};

}  // namespace whittle::prove
