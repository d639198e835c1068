// Looks at related sums together, and adds once what several of them have in common.
//
//   a = 3 * (y0 - 16) + 5 * (v - 128);  b = 3 * (y1 - 16) + 5 * (v - 128) + 1;  …
//   =>   t = 5 * v - 688;  a = 3 * y0 + t;  …
//
// Ranges are lost on the way, so it comes after all that needs them.
#include "analysis/sums.hpp"
#include "passes/rewrite.hpp"

#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace whittle::passes {

using namespace ir;
using analysis::Word;

namespace {

constexpr std::size_t kMostTerms = 8;
constexpr std::size_t kMostSums = 48;
constexpr std::ptrdiff_t kFewestAdditions = 5;

/// An atom's bits, and its factor. A constant has no atom, and a literal is the number of a shared pair.
using Term = std::pair<std::uint32_t, Word>;
using Terms = std::vector<Term>;

bool is_subtracted(const Term& term) { return term.first != 0 && analysis::is_negative(term.second); }

/// The first term is taken with its sign, so it should have none. A constant is best added last.
Terms in_order(Terms terms) {
    std::ranges::stable_sort(terms, {}, [](const Term& term) {
        return term.first == 0 ? 1 : is_subtracted(term) ? 2 : 0;
    });
    return terms;
}

/// The sums that have atoms or parts in common.
struct Family {
    Index old_cost = 0;
    std::map<Index, Terms> sums;  // by the instructions that something else uses
    std::vector<Terms> pairs;

    /// Names the two terms that the most sums have, while there are such.
    void share() {
        for (;;) {
            std::map<std::pair<Term, Term>, int> counts;
            for (const auto& [index, terms] : sums) {
                for (auto a = terms.begin(); a != terms.end(); ++a) {
                    for (auto b = a + 1; b != terms.end(); ++b) ++counts[std::minmax(*a, *b)];
                }
            }
            const auto best =
                std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
            if (best == counts.end() || best->second < 2) return;
            const Terms pair{best->first.first, best->first.second};
            const auto is_in_pair = [&](const Term& term) { return term == pair[0] || term == pair[1]; };
            for (auto& [index, terms] : sums) {
                if (std::ranges::count_if(terms, is_in_pair) != 2) continue;
                std::erase_if(terms, is_in_pair);
                terms.emplace_back(Ref::literal(static_cast<Index>(pairs.size())).bits(), 1);
            }
            pairs.push_back(pair);
        }
    }

    std::size_t cost() const {
        std::set<Term> products;
        std::size_t additions = 0;
        const auto add = [&](const Terms& terms) {
            bool is_first = true;
            for (const auto& [atom, factor] : in_order(terms)) {
                const Word used = is_first ? factor : analysis::size_of(factor);
                if (atom != 0 && used != 1) products.emplace(atom, used);
                additions += std::exchange(is_first, false) ? 0U : 1U;
            }
        };
        for (const auto& [index, terms] : sums) add(terms);
        std::ranges::for_each(pairs, add);
        return products.size() + additions;
    }
};

std::map<Index, Family> find_families(const View& view) {
    const Function& function = view.function();
    analysis::Sums sums(view, kMostTerms);
    std::vector<Index> parents(function.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto head = [&](Index index) {
        while (parents[index] != index) index = parents[index] = parents[parents[index]];
        return index;
    };
    std::map<std::pair<Index, Index>, Index> first_users;  // by stretch and atom
    std::vector<Index> linear;
    Index stretch = 0;
    for (const Index index : function.all()) {
        if (function[index].effect == Effect::Control) stretch = index;
        if (!sums.try_instruction(index)) continue;
        linear.push_back(index);
        for (const Ref arg : function.args(index)) {
            if (!arg.is_local()) continue;
            const Index kin = sums.is_sum(arg, index)
                                  ? arg.index()
                                  : first_users.try_emplace({stretch, arg.index()}, index).first->second;
            parents[head(index)] = head(kin);
        }
    }
    std::map<Index, Family> families;
    for (const Index index : linear)
        families[head(index)].old_cost += function[index].op == Op::Bitcast ? 0U : 1U;
    for (const Index user : function.all()) {
        for (const Ref arg : function.args(user)) {
            if (!sums.is_sum(arg, arg.index()) ||
                (sums.is_sum(arg, user) && sums.is_sum(Ref::local(user), user)))
                continue;
            const analysis::Sum sum = sums.of(arg, arg.index());
            Terms terms;
            for (const analysis::Addend& term : sum.terms) terms.emplace_back(term.atom.bits(), term.factor);
            if (sum.constant != 0 || terms.empty()) terms.emplace_back(0, sum.constant);
            families[head(arg.index())].sums[arg.index()] = std::move(terms);
        }
    }
    return families;
}

class Sharer : public Rewriter {
public:
    Sharer(Builder& out, const Function& source, const std::map<Index, const Family*>& families)
        : Rewriter(out, source), families_(families), type_(module_.int_type(false)) {}

private:
    void visit(Index index) override {
        copy(index);
        const auto found = families_.find(index);
        if (found == families_.end()) return;
        out_.explain("sums share their common terms");
        define(index, out_.emit(Op::Bitcast, source_[index].type,
                                {build(*found->second, found->second->sums.at(index))}));
    }

    Ref build(const Family& family, const Terms& terms) {
        Ref total;
        for (const Term& term : in_order(terms)) {
            const Ref atom = Ref::from_bits(term.first);
            const bool subtracts = total && is_subtracted(term);
            Ref value = module_.constant(type_, subtracts ? 0 - term.second : term.second);
            if (atom)
                value = out_.emit(
                    Op::IMul, type_,
                    {atom.is_literal() ? build(family, family.pairs[atom.index()]) : map(atom), value});
            total = total ? out_.emit(subtracts ? Op::ISub : Op::IAdd, type_, {total, value}) : value;
        }
        return total;
    }

    const std::map<Index, const Family*>& families_;
    Ref type_;
};

}  // namespace

bool share_terms(Context& context, Function& function) {
    const auto adds = [](const Inst& inst) { return inst.op == Op::IAdd || inst.op == Op::ISub; };
    if (std::ranges::count_if(function.code, adds) < kFewestAdditions) return false;
    std::map<Index, Family> families = find_families(View(context.module, function));
    std::map<Index, const Family*> chosen;
    for (auto& [head, family] : families) {
        if (family.sums.size() < 2 || family.sums.size() > kMostSums || family.old_cost <= family.sums.size())
            continue;
        family.share();
        if (family.cost() >= family.old_cost) continue;
        for (const auto& [index, terms] : family.sums) chosen[index] = &family;
    }
    return !chosen.empty() && rewrite_if_cheaper<Sharer>(context, function, chosen);
}

}  // namespace whittle::passes
