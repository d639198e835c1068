// Sees sums, differences and constant multiples as one linear form, and builds each from what is at hand.
//
//   a = (top + y) * pitch + x;  b = (top + y + 1) * pitch + x + 1   =>   b = a + pitch + 1
//   v | v << 8 | v << 16 | v << 24, for a byte                      =>   v * 0x01010101
//
// With --hoist, a factor may be anything that is the same for the job, and all such terms become one.
#include "analysis/sums.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <map>
#include <unordered_map>

namespace whittle::passes {

using namespace ir;
using analysis::Addend;
using analysis::is_negative;
using analysis::size_of;
using analysis::Sum;
using analysis::Word;

namespace {

constexpr std::size_t kMostTerms = 8;
constexpr std::size_t kMostBasesTried = 12;
constexpr Word kCheapDividend = 0xFFFF;

class Regrouper : public WordRewriter {
public:
    Regrouper(Builder& out, const Function& source, Context& context)
        : WordRewriter(out, source, context), user_(source.size()), cones_(source.size()) {
        for (const Index index : source.all()) {
            for (const Ref arg : source.args(index)) {
                if (arg.is_local()) user_[arg.index()] = index;
            }
        }
    }

private:
    /// A sum may rest on what a branch has shown or made, and so holds only while its scope is open.
    struct Form {
        Sum sum;
        Index scope = 0;
    };
    struct Base {
        Ref value;
        Index scope;
    };
    struct Product {
        Ref value;
        Ref first;
        Index scope;
    };

    bool may_be_linear(Index index) const {
        const Inst& inst = source_[index];
        const bool scales = inst.op == Op::IMul || inst.op == Op::ShiftLeftLogical;
        return inst.attrs.empty() && analysis::is_word(module_.type(inst.type)) &&
               (inst.op == Op::IAdd || inst.op == Op::ISub || inst.op == Op::SNegate ||
                inst.op == Op::BitwiseOr ||
                (inst.op == Op::Bitcast && analysis::is_word(in_.type(source_.args(index)[0]))) ||
                (scales && (module_.is_constant(source_.args(index)[1]) ||
                            (context_.aims.hoists && inst.op == Op::IMul))));
    }

    bool is_free(Ref value) { return context_.aims.hoists && facts_.is_per_job(value); }

    Sum sum_of(Ref value) {
        value = analysis::skip_sign_casts(out_, value);
        if (const std::optional<Word> constant = analysis::word_constant(out_, value)) return {{}, *constant};
        if (is_free(value)) return {{{{}, value, 1}}};
        const auto found = sums_.find(value.bits());
        return found != sums_.end() && out_.is_open(found->second.scope) ? found->second.sum
                                                                         : Sum{{{value, {}, 1}}};
    }

    void remember(Ref value, const Sum& sum) {
        Form& form = sums_[value.bits()];
        if (!out_.is_open(form.scope)) form = {sum, out_.scope()};
    }

    Sum scaled(const Sum& sum, Ref scale) {
        Sum result = analysis::combine({}, {{{{}, scale, 1}}}, sum.constant);
        for (const Addend& term : sum.terms)
            result = combine(
                result, {{{term.atom, term.scale ? emit(Op::IMul, term.scale, scale) : scale, term.factor}}},
                1);
        return result;
    }

    /// A product whose first factor differs by a constant from that of an earlier one.
    std::optional<Sum> like_earlier_product(Ref first, Ref second) {
        const std::vector<Product>& products = products_[second.bits()];
        for (const Product& other : std::span(products).last(std::min(products.size(), kMostBasesTried))) {
            const Sum gap = combine(sum_of(first), sum_of(other.first), ~Word{0});
            if (out_.is_open(other.scope) && gap.terms.empty() && gap.constant != 0)
                return combine({{{other.value, {}, 1}}}, sum_of(second), gap.constant);
        }
        return std::nullopt;
    }

    std::optional<Sum> multiply(Ref a, Ref b, Ref value) {
        for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
            if (const std::optional<Word> factor = analysis::word_constant(out_, second))
                return combine({}, sum_of(first), *factor);
            if (is_free(second)) return scaled(sum_of(first), second);
            if (std::optional<Sum> sum = like_earlier_product(first, second)) return sum;
        }
        products_[b.bits()].push_back({value, a, out_.scope()});
        products_[a.bits()].push_back({value, b, out_.scope()});
        return std::nullopt;
    }

    std::optional<Sum> linear_form(Index index, Ref value) {
        const Refs args = map_args(index);
        switch (source_[index].op) {
        case Op::Bitcast: return sum_of(args[0]);
        case Op::SNegate: return combine({}, sum_of(args[0]), ~Word{0});
        case Op::BitwiseOr:
            if ((facts_.of(args[0]).zeros | facts_.of(args[1]).zeros) != ~Word{0}) return std::nullopt;
            [[fallthrough]];
        case Op::IAdd: return combine(sum_of(args[0]), sum_of(args[1]), 1);
        case Op::ISub: return combine(sum_of(args[0]), sum_of(args[1]), ~Word{0});
        case Op::IMul:
            return multiply(analysis::skip_sign_casts(out_, args[0]),
                            analysis::skip_sign_casts(out_, args[1]), value);
        default: {
            const Word shift = analysis::word_constant(out_, args[1]).value_or(32);
            return shift < 32 ? std::optional(combine({}, sum_of(args[0]), 1U << shift)) : std::nullopt;
        }
        }
    }

    /// With one term for each atom, and one for all that has none.
    Sum gathered(const Sum& sum) {
        if (!context_.aims.hoists) return sum;
        Sum result;
        for (std::size_t i = 0; i < sum.terms.size() || (i == 0 && sum.constant != 0);) {
            const Ref atom = sum.terms.empty() ? Ref() : sum.terms[i].atom;
            if (i == 0 && (atom || sum.terms.empty())) result.constant = sum.constant;
            if (sum.terms.empty()) break;
            Ref total = word(atom ? 0 : sum.constant);
            for (; i < sum.terms.size() && sum.terms[i].atom == atom; ++i) {
                const Ref factor = word(sum.terms[i].factor);
                total = emit(Op::IAdd, total,
                             emit(Op::IMul, sum.terms[i].scale ? sum.terms[i].scale : word(1), factor));
            }
            const std::optional<Word> constant = analysis::word_constant(out_, total);
            if (constant && !atom) {
                result.constant = *constant;
            } else if (constant != 0U) {
                result.terms.push_back({atom, constant ? Ref() : total, constant.value_or(1)});
            }
        }
        return result;
    }

    /// The operations that `build` needs. Terms with one factor are summed before they are multiplied.
    static Index cost_of(const Sum& sum, bool has_base) {
        auto cost = static_cast<Index>(sum.terms.size()) + (sum.constant != 0 ? 1 : 0) + (has_base ? 1 : 0);
        bool has_positive = has_base || sum.constant != 0;
        for (const Addend* term = sum.terms.begin(); term != sum.terms.end(); ++term) {
            const auto is_alike = [&](const Addend& other) {
                return size_of(other.factor) == size_of(term->factor);
            };
            cost +=
                (size_of(term->factor) != 1 && std::none_of(sum.terms.begin(), term, is_alike) ? 1U : 0U) +
                (term->atom && term->scale ? 1U : 0U);
            has_positive |= term->factor != ~Word{0};
        }
        return std::max<Index>(cost, 1) - (has_positive ? 1 : 0);
    }

    void offer(Ref value, const Sum& sum) {
        value = analysis::skip_sign_casts(out_, value);
        if (!value.is_local() || sum.terms.empty() || is_free(value)) return;
        const Addend& last = sum.terms[sum.terms.size() - 1];
        if (last.atom == value || sum.terms.size() > kMostTerms) return;
        remember(value, sum);
        std::vector<Base>& bases = bases_[last.atom.bits()];
        if (bases.empty() || bases.back().value != value) bases.push_back({value, out_.scope()});
    }

    /// What is the same for the job comes first, and then what was made earliest, so that loops can lose it.
    Ref build(Ref base, const Sum& sum) {
        std::vector<Addend> terms(sum.terms.begin(), sum.terms.end());
        std::stable_partition(terms.begin(), terms.end(),
                              [&](const Addend& term) { return !term.atom || facts_.is_per_job(term.atom); });
        const auto positive =
            std::ranges::find_if(terms, [](const Addend& term) { return term.factor != ~Word{0}; });
        if (!base && positive != terms.end()) std::rotate(terms.begin(), positive, positive + 1);
        const bool starts_with_constant = !base && positive == terms.end();
        Ref total = starts_with_constant ? word(sum.constant) : base;
        Sum so_far = total ? sum_of(total) : Sum{};
        const auto value_of = [&](const Addend& term) {
            return !term.atom ? term.scale : term.scale ? emit(Op::IMul, term.atom, term.scale) : term.atom;
        };
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const Word factor = terms[i].factor;
            Ref group = value_of(terms[i]);
            so_far = combine(so_far, {{terms[i]}}, 1);
            for (std::size_t k = i + 1; k < terms.size() && size_of(factor) != 1; ++k) {
                if (size_of(terms[k].factor) != size_of(factor)) continue;
                group = emit(terms[k].factor == factor ? Op::IAdd : Op::ISub, group, value_of(terms[k]));
                so_far = combine(so_far, {{terms[k]}}, 1);
                terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(k--));
            }
            total = !total ? emit(Op::IMul, group, word(factor))
                           : emit(is_negative(factor) ? Op::ISub : Op::IAdd, total,
                                  emit(Op::IMul, group, word(size_of(factor))));
            offer(total, so_far);
        }
        return starts_with_constant ? total : emit(Op::IAdd, total, word(sum.constant));
    }

    /// None if the form that the source has is as good.
    Ref regroup(const Sum& sum, Index old_cost, bool packs_bits) {
        Ref best_base;
        Sum best = gathered(sum);
        Index best_cost = cost_of(best, false);
        for (const Addend& term : sum.terms) {
            const std::vector<Base>& bases = bases_[term.atom.bits()];
            for (const Base& base : std::span(bases).last(std::min(bases.size(), kMostBasesTried))) {
                if (!out_.is_open(base.scope)) continue;
                const Sum rest = combine(sum, sums_.at(base.value.bits()).sum, ~Word{0});
                if (rest.terms.size() > sum.terms.size()) continue;
                const Sum short_rest = gathered(rest);
                const Index cost = cost_of(short_rest, true);
                if (cost > best_cost || (cost == best_cost && short_rest.terms.size() >= best.terms.size()))
                    continue;
                best_base = base.value;
                best = short_rest;
                best_cost = cost;
            }
        }
        // At one price, the better form lets more be shared later.
        const auto job_terms = std::ranges::count_if(
            best.terms, [&](const Addend& term) { return facts_.is_per_job(term.atom); });
        const bool shares_more =
            !packs_bits &&
            (best_base ? std::ssize(best.terms) == job_terms : best.constant != 0 || job_terms > 1) &&
            context_.level == Level::Speed;
        if (best_cost >= old_cost + (shares_more ? 1 : 0)) return {};
        if (best_cost < old_cost)
            out_.explain(best_base ? "a sum is built from an earlier one" : "a sum is regrouped");
        return build(best_base, best);
    }

    /// Offers what the source computes on the way to a sum that stays as it is.
    void offer_parts(Index index) {
        for (const Ref arg : source_.args(index)) {
            if (!arg.is_local() || cones_[arg.index()].cost == 0) continue;
            offer(map(arg), sum_of(map(arg)));
            offer_parts(arg.index());
        }
    }

    void rewrite(Index index) override {
        copy(index);
        const Inst& inst = source_[index];
        const bool is_product =
            inst.op == Op::IMul && inst.attrs.empty() && analysis::is_word(module_.type(inst.type));
        if (!is_product && !may_be_linear(index)) return;
        const Ref value = analysis::skip_sign_casts(out_, map(Ref::local(index)));
        const std::optional<Sum> sum =
            is_free(value) || !value.is_local() ? std::nullopt : linear_form(index, value);
        if (!sum || sum->terms.size() > kMostTerms) return;
        if (std::ranges::count(sum->terms, value, &Addend::atom) == 0) remember(value, *sum);

        Cone cone{inst.op == Op::Bitcast ? 0U : 1U, inst.op == Op::BitwiseOr};
        for (const Ref arg : source_.args(index)) {
            if (arg.is_local())
                cone = {cone.cost + cones_[arg.index()].cost,
                        cone.packs_bits || cones_[arg.index()].packs_bits};
        }
        // The decision waits for the one user, if that is part of the same sum and of the same loop.
        const Index user = user_[index];
        if (source_uses_[index] == 1 && user > index && may_be_linear(user) &&
            sum->terms.size() < kMostTerms && cone.cost < 4 * kMostTerms && is_straight(index, user)) {
            cones_[index] = cone;
            return;
        }
        // An addition is better than a product of two values.
        Ref better = regroup(*sum, cone.cost + (may_be_linear(index) ? 0 : 1), cone.packs_bits);
        // A division is the cheaper the better its range is known, and differences hide that.
        const bool is_divided = source_[user].op == Op::UDiv || source_[user].op == Op::UMod;
        if (better && is_divided && facts_.of(better).high > std::max(facts_.of(value).high, kCheapDividend))
            better = {};
        if (better) {
            define(index, cast(better, inst.type));
        } else {
            offer_parts(index);
        }
        offer(better ? better : value, *sum);
    }

    bool is_straight(Index from, Index to) const {
        return to - from < 256 && std::none_of(&source_[from], &source_[to], [](const Inst& inst) {
                   return inst.effect == Effect::Control;
               });
    }

    /// What only one later sum needs.
    struct Cone {
        Index cost = 0;
        bool packs_bits = false;
    };

    std::vector<Index> user_;
    std::vector<Cone> cones_;
    std::unordered_map<std::uint32_t, Form> sums_;                      // by output value
    std::unordered_map<std::uint32_t, std::vector<Base>> bases_;        // by their last atom
    std::unordered_map<std::uint32_t, std::vector<Product>> products_;  // by their second factor
};

}  // namespace

bool regroup_sums(Context& context, Function& function) {
    const auto sums = std::ranges::count_if(function.code, [](const Inst& inst) {
        return inst.op == Op::IAdd || inst.op == Op::ISub || inst.op == Op::BitwiseOr;
    });
    return sums > 1 && rewrite<Regrouper>(context, function, context);
}

}  // namespace whittle::passes
