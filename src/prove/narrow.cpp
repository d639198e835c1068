#include "prove/narrow.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

/// The atoms whose values an assumption fixes.
std::vector<std::pair<Term, bool>> literals_of(Terms& terms, const Behaviour& behaviour) {
    std::vector<std::pair<Term, bool>> literals;
    for (Term rest : assumptions_of(terms, behaviour)) {
        while (terms.is_decision(rest) && (terms[rest].args[1] == kFalse || terms[rest].args[2] == kFalse)) {
            const bool holds = terms[rest].args[2] == kFalse;
            literals.emplace_back(terms[rest].args[0], holds);
            rest = terms[rest].args[holds ? 1 : 2];
        }
        if (rest > kTrue && !terms.is_decision(rest)) literals.emplace_back(rest, true);
    }
    return literals;
}

class Narrower {
public:
    Narrower(Terms& terms, Behaviour& a, Behaviour& b) : terms_(terms), a_(a), b_(b) {
        for (const Loop& loop : a.loops) {
            for (const Loop::Variable& variable : loop.variables) in_loops_.insert(variable.unknown);
        }
    }

    std::map<Term, Term> narrowed;

    void fix_bits() {
        std::map<Term, Wires> fixed;
        const auto fix = [&](Term word, unsigned from, std::uint64_t value) {
            const Wires wires = terms_.wires(word);
            for (unsigned i = from; i < wires.size(); ++i) {
                if (const Term source = source_of(wires[i]); is_input(source))
                    fixed.try_emplace(source, terms_.wires(source)).first->second[bit_of(wires[i])] =
                        (wires[i] ^ value >> i) & 1;
            }
        };
        for (const auto& [atom, holds] : literals_of(terms_, a_)) {
            const Node& node = terms_[atom];
            fix(atom, 0, holds ? 1 : 0);
            const auto bound = holds && node.args.size() == 2 ? terms_.known(node.args[1]) : std::nullopt;
            if (bound && node.kind == Kind::Equal) fix(node.args[0], 0, *bound);
            if (bound && node.kind == Kind::Below)
                fix(node.args[0], static_cast<unsigned>(std::bit_width(*bound - 1)), 0);
        }
        std::map<Term, Term> changes;
        for (const auto& [source, wires] : fixed) changes[source] = terms_.join(wires);
        replace(changes);
    }

    /// For the bounds that are no powers of two.
    void clamp() {
        std::map<Term, Term> changes;
        for (const auto& [atom, holds] : literals_of(terms_, a_)) {
            const Node& node = terms_[atom];
            const auto bound = holds && node.kind == Kind::Below ? terms_.known(node.args[1]) : std::nullopt;
            if (!bound) continue;
            const auto found = narrowed.find(source_of(terms_.wires(node.args[0])[0]));
            if (found != narrowed.end() &&
                terms_.resize(node.args[0], 64) == terms_.resize(found->second, 64) &&
                found->second ==
                    terms_.both(found->first, terms_.like(found->first, terms_[found->second].high)))
                changes[found->first] = terms_.least(found->second, terms_.like(found->second, *bound - 1));
        }
        replace(changes);
    }

private:
    bool is_input(Term term) const {
        return terms_[term].kind == Kind::Unknown && !in_loops_.contains(term) &&
               std::ranges::all_of(terms_[term].args,
                                   [&](Term arg) { return terms_.known(arg).has_value(); });
    }
    void replace(const std::map<Term, Term>& changes) {
        if (changes.empty()) return;
        Substitution substitution(terms_, true);
        for (const auto& [from, to] : changes) {
            substitution.replace(from, to);
            narrowed.emplace(from, from);
        }
        for (auto& entry : narrowed) entry.second = substitution(entry.second);
        transform(a_, std::ref(substitution));
        transform(b_, std::ref(substitution));
    }

    Terms& terms_;
    Behaviour& a_;
    Behaviour& b_;
    std::set<Term> in_loops_;
};

}  // namespace

std::map<Term, Term> narrow_inputs(Terms& terms, Behaviour& a, Behaviour& b) {
    Narrower narrower(terms, a, b);
    // A signed bound shows only once the sign is known.
    narrower.fix_bits();
    narrower.fix_bits();
    narrower.clamp();
    return std::move(narrower.narrowed);
}

}  // namespace whittle::prove
