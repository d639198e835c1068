#include "analysis/sums.hpp"

#include "analysis/patterns.hpp"

namespace whittle::analysis {

using namespace ir;

Sum combine(const Sum& a, const Sum& b, Word factor) {
    Sum result{{}, a.constant + b.constant * factor};
    for (std::size_t i = 0, k = 0; i < a.terms.size() || k < b.terms.size();) {
        const bool from_a =
            k == b.terms.size() || (i < a.terms.size() && a.terms[i].key() <= b.terms[k].key());
        const bool from_b =
            i == a.terms.size() || (k < b.terms.size() && b.terms[k].key() <= a.terms[i].key());
        Addend term = from_a ? a.terms[i] : b.terms[k];
        term.factor = (from_a ? a.terms[i++].factor : 0) + (from_b ? b.terms[k++].factor * factor : 0);
        if (term.factor != 0) result.terms.push_back(term);
    }
    return result;
}

Sums::Sums(const View& view, std::size_t most_terms)
    : view_(view),
      most_terms_(most_terms),
      stretches_(view.function().size()),
      slots_(view.function().size()) {
    for (const Index index : view.function().all())
        stretches_[index] = view.function()[index].effect == Effect::Control ? index : stretches_[index - 1];
}

Sum Sums::of(Ref value, Index user) const {
    if (is_sum(value, user)) return sums_[slots_[value.index()]];
    const std::optional<Word> constant = word_constant(view_, value);
    return constant ? Sum{{}, *constant} : Sum{{{value, {}, 1}}};
}

bool Sums::set(Index index, Sum sum) {
    if (sum.terms.size() > most_terms_) return false;
    slots_[index] = static_cast<Index>(sums_.size());
    sums_.push_back(std::move(sum));
    return true;
}

bool Sums::try_instruction(Index index, bool adds) {
    const RefSpan args = view_.function().args(index);
    const auto is_plain_word = [&](Ref value) {
        return is_word(view_.type(value)) && view_.attrs(value).empty();
    };
    if (!is_plain_word(Ref::local(index)) || !std::ranges::all_of(args, is_plain_word)) return false;
    const auto operand = [&](std::size_t i) { return of(args[i], index); };
    const Word constant = args.empty() ? 0 : word_constant(view_, args.back()).value_or(0);
    switch (adds ? Op::IAdd : view_.function()[index].op) {
    case Op::Bitcast: return set(index, operand(0));
    case Op::SNegate: return set(index, combine({}, operand(0), ~Word{0}));
    case Op::IAdd: return set(index, combine(operand(0), operand(1), 1));
    case Op::ISub: return set(index, combine(operand(0), operand(1), ~Word{0}));
    case Op::IMul: return constant != 0 && set(index, combine({}, operand(0), constant));
    case Op::ShiftLeftLogical:
        return constant != 0 && constant < 32 && set(index, combine({}, operand(0), 1U << constant));
    default: return false;
    }
}

}  // namespace whittle::analysis
