// Brings together the terms of a sum that depend on the same few bits, so that make_tables sees each lot
// whole.
//
//   (a & 1 ? x + 1 : x) + (b & 1) * 2 + (a & 2) * 128 + (b & 2) * 256
//   =>   x + ((a & 1 ? 1 : 0) + (a & 2) * 128) + ((b & 1) * 2 + (b & 2) * 256)
#include "analysis/sums.hpp"
#include "analysis/tables.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;
using analysis::Addend;
using analysis::Sum;
using analysis::Word;

namespace {

constexpr std::size_t kMostTerms = 40;
constexpr std::size_t kFewestInLot = 3;
constexpr int kWidestLot = 4;

class Gatherer : public WordRewriter {
public:
    Gatherer(Builder& out, const Function& source, Context& context)
        : WordRewriter(out, source, context),
          tables_(in_, std::vector<Word>(source.size(), ~Word{0})),
          sums_(in_, kMostTerms),
          has_other_use_(source.size()) {
        for (const Index index : source.all()) {
            const Op op = source[index].op;
            const bool may_be_sum =
                op == Op::IAdd || op == Op::BitwiseOr || op == Op::ShiftLeftLogical || op == Op::Select;
            for (const Ref arg : source.args(index)) {
                if (arg.is_local() && !may_be_sum) has_other_use_[arg.index()] = true;
            }
        }
    }

private:
    /// A select between two sums that differ by a constant has its condition as an atom, which is 0 or 1.
    bool try_select(Index index) {
        const RefSpan args = source_.args(index);
        const Sum no = sums_.of(args[2], index);
        const Sum gap = combine(sums_.of(args[1], index), no, ~Word{0});
        return gap.terms.empty() && args[0].is_local() && tables_.domain(args[0].index()).has_mask &&
               sums_.set(index, combine(no, {{{args[0], {}, 1}}}, gap.constant));
    }

    void rewrite(Index index) override {
        copy(index);
        const Inst& inst = source_[index];
        if (!analysis::is_word(module_.type(inst.type)) || !inst.attrs.empty()) return;
        const RefSpan args = source_.args(index);
        const bool adds = inst.op == Op::BitwiseOr &&
                          (facts_.of(map(args[0])).zeros | facts_.of(map(args[1])).zeros) == ~Word{0};
        const bool is_sum = inst.op == Op::Select ? try_select(index) : sums_.try_instruction(index, adds);
        if (is_sum && has_other_use_[index]) gather(index, sums_.of(Ref::local(index), index));
    }

    Ref add(Ref total, const Addend& term) {
        const Ref atom = map(term.atom);
        return emit(Op::IAdd, total,
                    in_.type(term.atom).kind == TypeKind::Bool
                        ? out_.emit(Op::Select, word_type_, {atom, word(term.factor), word(0)})
                        : emit(Op::IMul, atom, word(term.factor)));
    }

    void gather(Index index, const Sum& sum) {
        // By the word, and then by the lowest bit.
        std::multimap<std::pair<std::uint32_t, int>, Addend> narrow;
        std::vector<Addend> others;
        for (const Addend& term : sum.terms) {
            const analysis::Domain domain =
                term.atom.is_local() ? tables_.domain(term.atom.index()) : analysis::Domain{};
            if (domain.has_mask) {
                narrow.emplace(std::pair(domain.root.bits(), std::countr_zero(domain.mask)), term);
            } else {
                others.push_back(term);
            }
        }
        std::vector<std::vector<Addend>> lots;
        std::pair<std::uint32_t, int> first;
        for (const auto& [place, term] : narrow) {
            if (lots.empty() || place.first != first.first || place.second >= first.second + kWidestLot) {
                lots.emplace_back();
                first = place;
            }
            lots.back().push_back(term);
        }
        if (std::ranges::none_of(lots, [](const auto& lot) { return lot.size() >= kFewestInLot; })) return;
        out_.explain("the terms that a few bits decide are added first");
        Ref total = word(0);
        for (const Addend& term : others) total = add(total, term);
        for (const std::vector<Addend>& lot : lots) {
            Ref part = word(0);
            for (const Addend& term : lot) part = add(part, term);
            total = emit(Op::IAdd, total, part);
        }
        define(index, cast(emit(Op::IAdd, total, word(sum.constant)), source_[index].type));
    }

    analysis::Tables tables_;
    analysis::Sums sums_;
    std::vector<bool> has_other_use_;
};

}  // namespace

bool gather_bits(Context& context, Function& function) {
    const View view(context.module, function);
    const auto takes_few_bits = [&](Index index) {
        return function[index].op == Op::BitwiseAnd &&
               std::popcount(analysis::word_constant(view, function.args(index)[1]).value_or(~Word{0})) <= 2;
    };
    if (std::ranges::count_if(function.all(), takes_few_bits) < std::ptrdiff_t{kFewestInLot}) return false;
    return change_if_cheaper(context, function, [&](Function& copy) {
        rewrite<Gatherer>(context, copy, context);
        context.run(Pass::make_tables, copy);
    });
}

}  // namespace whittle::passes
