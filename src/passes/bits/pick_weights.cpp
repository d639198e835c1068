// Where selects pick one of several blends of the same values, they pick the weights, and it is blended once.
// make_tables then puts the weights in words.
//
//   i == 0 ? a : i == 1 ? b : i == 2 ? (2 * a + b) / 3 : (a + 2 * b) / 3
//   =>   ((i == 0 ? 3 : i == 1 ? 0 : i == 2 ? 2 : 1) * a + (…) * b) / 3
#include "analysis/sums.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <functional>
#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;
using analysis::Sum;
using analysis::Word;

namespace {

constexpr std::size_t kMostAtoms = 3;
constexpr std::size_t kFewestChoices = 4;
constexpr std::size_t kMostChoices = 32;

bool picks_word(const View& view, Ref value) {
    return analysis::plain_op(view, value) == Op::Select && analysis::is_word(view.type(value));
}

class Picker : public WordRewriter {
public:
    Picker(Builder& out, const Function& source, Context& context, bool& has_picked)
        : WordRewriter(out, source, context),
          has_picked_(has_picked),
          sums_(in_, kMostAtoms),
          is_inner_(source.size()) {
        for (const Index index : source.all()) {
            if (!picks_word(in_, Ref::local(index))) continue;
            for (const Ref side : source.args(index).subspan(1)) {
                if (picks_word(in_, side)) is_inner_[side.index()] = source_uses_[side.index()] == 1;
            }
        }
    }

private:
    bool is_inner(Ref value) const { return value.is_local() && is_inner_[value.index()]; }

    /// Empty if there are too many.
    std::vector<Ref> choices_of(Index select) const {
        std::vector<Ref> choices{Ref::local(select)};
        for (std::size_t i = 0; i < choices.size(); ++i) {
            while (choices[i] == Ref::local(select) || is_inner(choices[i])) {
                if (choices.size() == kMostChoices) return {};
                choices.push_back(in_.arg(choices[i], 2));
                choices[i] = in_.arg(choices[i], 1);
            }
        }
        return choices;
    }

    /// What a choice divides a sum by; 1 if it does no such thing.
    Word divisor_of(Ref choice, Index user) const {
        const Ref value = analysis::skip_sign_casts(in_, choice);
        const Op op = analysis::plain_op(in_, value);
        if ((op != Op::UDiv && op != Op::ShiftRightLogical) || !sums_.is_sum(in_.arg(value, 0), user))
            return 1;
        const Word constant = analysis::word_constant(in_, in_.arg(value, 1)).value_or(0);
        return std::max(op == Op::UDiv ? constant : analysis::shl(1, constant), 1U);
    }

    /// Each choice as a sum that is then divided. None if one cannot be.
    std::optional<std::map<std::uint32_t, Sum>> dividends(std::span<const Ref> choices, Word divisor,
                                                          Index user) {
        std::map<std::uint32_t, Sum> result;
        Word rounding = 0;
        for (const Ref choice : choices) {
            if (divisor == 1 || divisor_of(choice, user) != divisor) continue;
            const Sum sum = sums_.of(in_.arg(analysis::skip_sign_casts(in_, choice), 0), user);
            rounding = sum.constant % divisor;
            result[choice.bits()] = sum;
        }
        for (const Ref choice : choices) {
            if (result.contains(choice.bits())) continue;
            if (facts_.of(map(choice)).high > (~Word{0} - rounding) / divisor) return std::nullopt;
            result[choice.bits()] = combine({{}, rounding}, sums_.of(choice, user), divisor);
        }
        return result;
    }

    /// The same selects, of constants.
    Ref pick(Index select, const std::function<Word(Ref)>& constant_of) {
        const RefSpan args = source_.args(select);
        const auto side = [&](Ref of) {
            return is_inner(of) ? pick(of.index(), constant_of) : word(constant_of(of));
        };
        const Ref yes = side(args[1]);
        return out_.emit(Op::Select, word_type_, {map(args[0]), yes, side(args[2])});
    }

    void rewrite(Index index) override {
        copy(index);
        if (sums_.try_instruction(index) || is_inner_[index] || !picks_word(in_, Ref::local(index))) return;
        const std::vector<Ref> choices = choices_of(index);
        if (choices.size() < kFewestChoices) return;
        Word divisor = 1;
        for (const Ref choice : choices) divisor = std::max(divisor, divisor_of(choice, index));
        const auto sums = dividends(choices, divisor, index);
        if (!sums) return;
        std::set<std::uint32_t> atoms;
        for (const auto& [choice, sum] : *sums) {
            for (const analysis::Addend& term : sum.terms) atoms.insert(term.atom.bits());
        }
        if (atoms.empty() || atoms.size() > kMostAtoms) return;

        out_.explain("selects pick the weights of a blend, and not one of many blends");
        has_picked_ = true;
        Ref total = word(0);
        for (const std::uint32_t atom : atoms) {
            const Ref weight = pick(index, [&](Ref choice) {
                const auto& terms = sums->at(choice.bits()).terms;
                const auto* term = std::ranges::find(terms, Ref::from_bits(atom), &analysis::Addend::atom);
                return term != terms.end() ? term->factor : 0;
            });
            total = emit(Op::IAdd, total, emit(Op::IMul, map(Ref::from_bits(atom)), weight));
        }
        total =
            emit(Op::IAdd, total, pick(index, [&](Ref choice) { return sums->at(choice.bits()).constant; }));
        const Ref by = word(divisor);
        define(index, cast(emit(Op::UDiv, cast(total, word_type_), by), source_[index].type));
    }

    bool& has_picked_;
    analysis::Sums sums_;
    std::vector<bool> is_inner_;
};

}  // namespace

bool pick_weights(Context& context, Function& function) {
    const View view(context.module, function);
    const auto goes_on = [&](Index index) {
        return picks_word(view, Ref::local(index)) &&
               (picks_word(view, function.args(index)[1]) || picks_word(view, function.args(index)[2]));
    };
    if (std::ranges::count_if(function.all(), goes_on) < std::ptrdiff_t{kFewestChoices} - 2) return false;
    return change_if_cheaper(context, function, [&](Function& copy) {
        bool has_picked = false;
        rewrite<Picker>(context, copy, context, has_picked);
        if (has_picked) context.run(Pass::make_tables, copy);
    });
}

}  // namespace whittle::passes
