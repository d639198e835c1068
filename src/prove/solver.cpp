#include "prove/solver.hpp"

#include "prove/lemmas.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

constexpr std::array<int, Solver::kEfforts> kConflicts{400, 10'000, 300'000, 10'000'000};
constexpr std::array<std::uint64_t, Solver::kEfforts> kEnumeration{30'000, 2'000'000, 30'000'000,
                                                                   300'000'000};
/// A claim is split into at most 2 to this power of cases.
constexpr std::array<unsigned, Solver::kEfforts> kCaseBits{8, 10, 10, 6};
constexpr unsigned kMostSteps = 300;

}  // namespace

Solver::Solver(Terms& terms, TermList assumptions)
    : terms_(terms), assumptions_(std::move(assumptions)), simulation_(terms), merged_(terms, true) {
    std::ranges::sort(assumptions_);
    assumptions_.erase(std::unique(assumptions_.begin(), assumptions_.end()), assumptions_.end());
    std::erase(assumptions_, kTrue);
}

Answer Solver::equal(Term given, Term a, Term b, unsigned effort) { return decide({given, a, b}, {effort}); }

bool Solver::is_vacuous() {
    return !assumptions_.empty() && !fails_at_random({kTrue, kTrue, kFalse}) &&
           search(terms_, kFalse, assumptions_, kConflicts[0], model_) == Answer::Holds;
}

Term Solver::as_term(const Claim& claim) {
    return terms_.implies(claim.given, terms_.equal(claim.a, claim.b));
}

bool Solver::fails_at_random(const Claim& claim) {
    if (!valid_lanes_) {
        valid_lanes_ = ~0ULL;
        for (const Term assumption : assumptions_) *valid_lanes_ &= simulation_.lanes(assumption);
    }
    const std::uint64_t lanes = *valid_lanes_ & simulation_.lanes(claim.given);
    for (std::size_t lane = 0; lane < Simulation::kLanes; ++lane) {
        if ((lanes >> lane & 1) == 0 ||
            simulation_.values(claim.a)[lane] == simulation_.values(claim.b)[lane])
            continue;
        TermList roots = assumptions_;
        roots.insert(roots.end(), {claim.given, claim.a, claim.b});
        model_ = simulation_.model(roots, lane);
        return true;
    }
    return false;
}

TermList Solver::unshared(const Claim& claim) {
    TermList result;
    const TermList first = terms_.cone({&claim.a, 1});
    std::ranges::set_symmetric_difference(first, terms_.cone({&claim.b, 1}), std::back_inserter(result));
    return result;
}

bool Solver::has_products(const TermList& list) const {
    return std::ranges::any_of(list, [&](Term term) {
        const Kind kind = terms_[term].kind;
        return kind == Kind::Product || kind == Kind::Row || kind >= Kind::Quotient;
    });
}

/// The first term that was proved equal to this one. Candidates are those with the same simulated values.
Term Solver::representative(Term term, bool tries) {
    constexpr unsigned kMostMisses = 150;
    constexpr std::size_t kMostCandidates = 2;
    constexpr std::size_t kLocalTerms = 40;
    if (terms_.known(term)) return term;
    if (const auto found = representatives_.find(term); found != representatives_.end()) return found->second;
    TermList& alike = alike_[simulation_.signature(term)];
    const Simulation::Values& values = simulation_.values(term);
    TermList candidates(alike.end() - static_cast<std::ptrdiff_t>(std::min(alike.size(), kMostCandidates)),
                        alike.end());
    if (std::ranges::count(values, values[0]) == std::ssize(values)) {
        candidates.assign(terms_.is_decision(term) ? 0 : 1, terms_.like(term, values[0]));
    } else if (terms_.width(term) == 1 && !terms_.is_decision(term)) {
        if (const auto found = alike_.find(simulation_.signature(terms_.invert(term)));
            found != alike_.end() && !found->second.empty())
            candidates.push_back(terms_.invert(found->second.back()));
    }
    for (const Term other : candidates) {
        if (!tries || misses_ > kMostMisses || terms_[term].is_unknown() ||
            terms_.width(other) != terms_.width(term))
            break;
        const Term same = terms_.equal(term, other);
        if (holds_on_all(terms_, same, kEnumeration[0] / 2) ||
            holds_locally(terms_, same, kLocalTerms, kConflicts[0]))
            return representatives_[term] = other;
        ++misses_;
    }
    alike.push_back(term);
    return representatives_[term] = term;
}

/// Inner values are matched from the inputs up, so that what is built on them becomes the same by itself.
void Solver::merge_equal_parts(Claim& claim) {
    const TermList apart = unshared(claim);
    const auto is_apart = [&](Term term) { return std::ranges::binary_search(apart, term); };
    std::unordered_map<Term, unsigned> heights;
    for (const Term term : apart) {
        unsigned& height = heights[term];
        for (const Term arg : terms_[term].args)
            height = std::max(height, is_apart(arg) ? heights[arg] + 1 : 0);
    }
    for (const Term term : apart) {
        if (terms_[term].kind < Kind::Quotient) continue;
        const Term quotient = terms_.divide(Kind::Quotient, terms_[term].args[0], terms_[term].args[1]);
        for (const Term form : quotients_by_product(terms_, quotient)) {
            if (!terms_.known(form)) representatives_[form] = quotient;
        }
    }
    TermList order = apart;
    std::ranges::stable_sort(order, {}, [&](Term term) { return heights[term]; });
    misses_ = 0;
    merged_.finish = [&](Term original, Term copy) {
        return representative(copy, is_apart(original) && (copy == original || !is_apart(copy)));
    };
    for (const Term term : order) merged_(term);
    claim = {merged_(claim.given), merged_(claim.a), merged_(claim.b)};
    merged_.finish = nullptr;
}

/// Replaces the booleans that the premise decides.
void Solver::use_given(Claim& claim) {
    if (claim.given == kTrue) return;
    Substitution decided(terms_, false);
    decided.finish = [&](Term original, Term copy) {
        for (const Term each : {original, copy}) {
            if (terms_.width(each) != 1 || each <= kTrue) break;
            const Term joint = terms_.both(claim.given, each);
            if (joint == kFalse || joint == claim.given) return joint == kFalse ? kFalse : kTrue;
        }
        return copy;
    };
    claim.a = decided(claim.a);
    claim.b = decided(claim.b);
}

Answer Solver::decide(Claim claim, Depth depth) {
    const auto is_plain = [&] {
        return claim.a == claim.b || claim.given == kFalse || proved_.contains(claim);
    };
    if (is_plain()) return Answer::Holds;
    const Claim asked = claim;
    if (const auto found = open_.find(asked);
        ++depth.steps > kMostSteps || (found != open_.end() && found->second >= depth.effort))
        return Answer::Open;
    if (fails_at_random(claim)) return Answer::Fails;
    merge_equal_parts(claim);
    if (!is_plain()) {
        const Claim before = claim;
        use_given(claim);
        if (!is_plain() && claim != before) merge_equal_parts(claim);
    }
    const Answer answer = is_plain() ? Answer::Holds : attack(claim, depth);
    if (answer == Answer::Holds) proved_.insert({asked, claim});
    if (answer == Answer::Open) open_[asked] = depth.effort;
    return answer;
}

Answer Solver::attack(const Claim& claim, Depth depth) {
    const Answer of_operands = by_operands(claim, depth);
    if (of_operands == Answer::Holds) return Answer::Holds;
    // What is hard for the operands is seldom easier for the whole, so that lags behind.
    if (of_operands == Answer::Open) {
        if (depth.effort == 0 && depth.steps > 1) return Answer::Open;
        depth = {depth.effort == 0 ? 0 : depth.effort - 1, depth.steps, kMostSteps};
    }
    const Term whole = as_term(claim);
    if (whole == kTrue) return Answer::Holds;
    if (const std::optional<Answer> answer = by_pieces(claim, depth);
        answer && (answer != Answer::Open || depth.effort < 2))
        return *answer;
    // What both are made of is first taken for an input.
    TermList shared;
    const TermList first = terms_.cone({&claim.a, 1});
    std::ranges::set_intersection(first, terms_.cone({&claim.b, 1}), std::back_inserter(shared));
    std::erase_if(shared, [&](Term term) { return terms_[term].kind == Kind::Wires; });
    const Term same = terms_.equal(claim.a, claim.b);
    if (holds_on_all(terms_, same, kEnumeration[depth.effort], shared) ||
        holds_on_all(terms_, same, kEnumeration[depth.effort]) ||
        (claim.given != kTrue && holds_on_all(terms_, whole, kEnumeration[depth.effort])))
        return Answer::Holds;
    // Inside a case, the solver has failed on the like already.
    const bool is_hopeless = depth.case_bits > 0 && has_products(unshared(claim));
    Answer answer = is_hopeless ? Answer::Open : search(terms_, whole, assumptions_, kConflicts[0], model_);
    if (answer == Answer::Open) answer = by_cases(claim, depth);
    if (answer != Answer::Open || (depth.effort == 0 && !is_hopeless)) return answer;
    return search(terms_, whole, assumptions_, kConflicts[depth.effort], model_);
}

/// Words that are wired from several terms are compared field by field. None if there is only one field.
std::optional<Answer> Solver::by_pieces(const Claim& claim, Depth depth) {
    const Wires a = terms_.wires(claim.a);
    const Wires b = terms_.wires(claim.b);
    std::vector<unsigned> starts{0};
    for (unsigned i = 1; i < a.size(); ++i) {
        const auto breaks = [&](const Wires& wires) {
            return wires[i] > 1 && (source_of(wires[i]) != source_of(wires[i - 1]) ||
                                    bit_of(wires[i]) < bit_of(wires[i - 1]));
        };
        if (breaks(a) || breaks(b)) starts.push_back(i);
    }
    if (starts.size() == 1) return std::nullopt;
    starts.push_back(static_cast<unsigned>(a.size()));
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
        const auto piece = [&](Term word) {
            return terms_.slice(word, starts[i], starts[i + 1] - starts[i]);
        };
        if (const Answer answer = decide({claim.given, piece(claim.a), piece(claim.b)}, depth);
            answer != Answer::Holds)
            return answer;
    }
    return Answer::Holds;
}

/// One function gives equal results for equal operands. Fails says only that this is not the reason.
Answer Solver::by_operands(const Claim& claim, Depth depth) {
    const Node& a = terms_[claim.a];
    const Node& b = terms_[claim.b];
    if (a.kind != b.kind || a.value != b.value || a.args.size() != b.args.size() || a.data != b.data ||
        a.args.empty())
        return Answer::Fails;
    // Operands are paired by their simulated values, if their order is free.
    TermList others = b.args;
    const std::uint64_t lanes = simulation_.lanes(claim.given) & valid_lanes_.value_or(0);
    const auto are_alike = [&](Term x, Term y) {
        bool alike = terms_.width(x) == terms_.width(y);
        for (std::size_t lane = 0; lane < Simulation::kLanes && alike; ++lane)
            alike = (lanes >> lane & 1) == 0 || simulation_.values(x)[lane] == simulation_.values(y)[lane];
        return alike;
    };
    const bool commutes =
        a.kind == Kind::Row
            ? a.op() == spirv::Op::FAdd || a.op() == spirv::Op::FMul || a.op() == spirv::Op::GlslFma
            : a.kind == Kind::Product || a.kind == Kind::And || a.kind == Kind::Or || a.kind == Kind::Xor ||
                  a.kind == Kind::Equal || a.kind == Kind::Least;
    if (commutes && (a.args[0] == others[1] || a.args[1] == others[0] || !are_alike(a.args[0], others[0]) ||
                     !are_alike(a.args[1], others[1])))
        std::swap(others[0], others[1]);
    const bool is_choice = a.kind == Kind::Choice;
    for (std::size_t i = 0; i < (is_choice ? 1 : others.size()); ++i) {
        if (!are_alike(a.args[i], others[i])) return Answer::Fails;
    }
    if (terms_.is_decision(claim.a)) return Answer::Fails;
    for (std::size_t i = 0; i < others.size(); ++i) {
        Term given = a.kind == Kind::Neighbours ? kTrue : claim.given;
        if (is_choice && i > 0) given = terms_.both(given, i == 1 ? a.args[0] : terms_.invert(a.args[0]));
        if (const Answer answer = decide({given, a.args[i], others[i]}, depth); answer != Answer::Holds)
            return answer;
    }
    return Answer::Holds;
}

/// Splits on the few bits that most shifts, addresses and choices depend on, or else on one condition.
Answer Solver::by_cases(const Claim& claim, Depth depth) {
    constexpr unsigned kMostBits = 6;
    constexpr unsigned kLeastVotes = 2;
    const unsigned allowed =
        std::min(kMostBits, kCaseBits[depth.effort] - std::min(depth.case_bits, kCaseBits[depth.effort]));
    if (allowed == 0) return Answer::Open;
    // A SAT solver is better at splitting on conditions, unless that lets products or floats be matched.
    const TermList apart = unshared(claim);
    const bool splits_conditions = has_products(apart);
    std::map<Wires, unsigned> votes;
    const auto vote = [&](Term control) {
        if (terms_.known(control)) return;
        Wires bits;
        for (const auto& [leaf, mask] :
             support_of(terms_, control, allowed).value_or(std::map<Term, std::uint64_t>{})) {
            for (std::uint64_t rest = mask; rest != 0; rest &= rest - 1)
                bits.push_back(wire_of(leaf, static_cast<unsigned>(std::countr_zero(rest))));
        }
        if (!bits.empty()) {
            votes[bits] += 4 * static_cast<unsigned>(bits.size());
        } else if (splits_conditions && terms_.width(control) == 1) {
            ++votes[terms_.wires(terms_.is_decision(control) ? terms_[control].args[0] : control)];
        }
    };
    for (const Term term : apart) {
        const Node& node = terms_[term];
        if (node.kind == Kind::Choice) vote(node.args[0]);
        if (node.kind == Kind::ShiftLeft || node.kind == Kind::ShiftRight) vote(node.args[1]);
        if (node.kind == Kind::Unknown) std::ranges::for_each(node.args, vote);
    }
    const auto winner = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
    if (winner == votes.end() || winner->second < kLeastVotes) return Answer::Open;
    const Wires bits = winner->first;
    depth.case_bits += static_cast<unsigned>(bits.size());
    for (unsigned values = 0; values < 1U << bits.size(); ++values) {
        std::map<Term, Wires> fixed;
        Term here = kTrue;
        for (std::size_t i = 0; i < bits.size(); ++i) {
            const Term source = source_of(bits[i]);
            const Wire value = values >> i & 1;
            fixed.try_emplace(source, terms_.wires(source)).first->second[bit_of(bits[i])] = value;
            here = terms_.both(here, terms_.join({bits[i] ^ value ^ 1}));
        }
        Substitution in_case(terms_, false);
        for (const auto& [source, wires] : fixed) in_case.replace(source, terms_.join(wires));
        const Claim part{terms_.both(here, in_case(claim.given)), in_case(claim.a), in_case(claim.b)};
        if (const Answer answer = decide(part, depth); answer != Answer::Holds) return answer;
    }
    return Answer::Holds;
}

}  // namespace whittle::prove
