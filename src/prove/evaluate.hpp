// The values of terms on given inputs: on random ones, on all of them, and on a solver's.
#pragma once

#include "prove/terms.hpp"

namespace whittle::prove {

/// Values of the unknowns. Those that it lacks are 0.
class Model {
public:
    /// Does nothing if the unknown has a value for these operands.
    void set(const Node& unknown, std::vector<std::uint64_t> args, std::uint64_t value);
    std::uint64_t get(const Node& unknown, std::vector<std::uint64_t> args) const;
    /// Of `roots` and all their parts.
    std::unordered_map<Term, std::uint64_t> values(Terms& terms, std::span<const Term> roots) const;

private:
    std::map<std::vector<std::uint64_t>, std::uint64_t> table_;
};

/// The value of a node that is not an unknown, and whether all devices agree on it.
std::pair<std::uint64_t, bool> value_of(const Terms& terms, const Node& node,
                                        std::span<const std::uint64_t> args);

/// The values of terms on a fixed set of random inputs. Terms whose values differ are not equal.
class Simulation {
public:
    static constexpr std::size_t kLanes = 64;
    using Values = std::array<std::uint64_t, kLanes>;

    explicit Simulation(Terms& terms) : terms_(terms) {}

    const Values& values(Term term);
    /// For a boolean: the lanes in which it holds.
    std::uint64_t lanes(Term term);
    std::uint64_t signature(Term term);
    /// What one lane gives the unknowns in `roots`.
    Model model(std::span<const Term> roots, std::size_t lane);

private:
    Terms& terms_;
    std::unordered_map<Term, Values> values_;
};

/// Tries every value of the bits that `claim` depends on, or of inner terms that stand between. False if it
/// fails, or would take more than `most_work`. It does not look into `stops`, which are sorted.
bool holds_on_all(Terms& terms, Term claim, std::uint64_t most_work, std::span<const Term> stops = {});

/// The bits of the unknowns that a term depends on; none if they are more than `most`.
std::optional<std::map<Term, std::uint64_t>> support_of(Terms& terms, Term term, unsigned most);

}  // namespace whittle::prove
