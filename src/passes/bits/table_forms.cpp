#include "passes/bits/table_forms.hpp"

#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"

#include <algorithm>

namespace whittle::passes {

using analysis::Table;
using analysis::Word;
using ir::Op;

namespace {

constexpr std::size_t kMostWords = 4;

bool changes_nothing(const Step& step) {
    if (step.is_reversed || step.takes_word) return false;
    return step.operand == (step.op == Op::IMul         ? 1
                            : step.op == Op::BitwiseAnd ? ~Word{0}
                                                        : 0) &&
           !ir::traits(step.op).is_comparison;
}

std::optional<Word> run(const Form& form, Word index) {
    Word value = index;
    for (const Step& step : form.steps) {
        const Word other =
            step.takes_word ? form.words[std::min<std::size_t>(index / form.per_word, form.words.size() - 1)]
                            : step.operand;
        const bool is_second = step.is_reversed || step.op == Op::BitFieldUExtract;
        const std::optional<std::uint64_t> result =
            step.op == Op::CopyObject ? other
                                      : spirv::evaluate(step.op, ir::traits(step.op).is_comparison ? 1 : 32,
                                                        {spirv::Scalar{is_second ? other : value, 32},
                                                         {is_second ? value : other, 32},
                                                         {step.operand, 32}});
        if (!result) return std::nullopt;
        value = static_cast<Word>(*result);
    }
    return value;
}

class Searcher {
public:
    explicit Searcher(const Table& table) : table_(table), size_(static_cast<Word>(table.size())) {
        while (size_ > 1 && !table_[size_ - 1]) --size_;
    }

    std::optional<Form> best;

    void offer(Form form) {
        std::erase_if(form.steps, changes_nothing);
        if (best && best->cost() <= form.cost()) return;
        for (Word i = 0; i < size_; ++i) {
            if (table_[i] && (form.constant ? form.constant : run(form, i)) != table_[i]) return;
        }
        best = std::move(form);
    }

    void try_truths() {
        Word first = 0;
        while (first + 1 < size_ && at(first) == at(0)) ++first;
        Word last = first;
        while (last < size_ && at(last) == at(first)) ++last;
        for (const Op op : {Op::IEqual, Op::INotEqual, Op::ULessThan, Op::UGreaterThanEqual}) {
            offer({{{op, first}}});
            offer({{{Op::IAdd, 0 - first}, {op, last - first}}});
        }
        // The entry is shifted into the sign.
        Form form{{{Op::BitwiseAnd, size_ > 32 ? 31 : ~Word{0}},
                   {Op::ShiftLeftLogical, 0, true, true},
                   {Op::SLessThan, 0}},
                  std::vector<Word>((size_ + 31) / 32),
                  32};
        for (Word i = 0; i < size_; ++i) form.words[i / 32] |= at(i) << (31 - i % 32);
        offer(std::move(form));
    }

    void try_formulas() {
        offer({{{Op::IMul, at(1) - at(0)}, {Op::IAdd, at(0)}}});
        offer({{{Op::ISub, at(0), true}}});
        offer({{{Op::BitwiseXor, at(0)}}});
        // Masks of lanes.
        for (const Word width : {1U, 2U, 4U, 8U}) {
            const Step scale{Op::IMul, width};
            offer({{scale, {Op::ShiftRightLogical, at(0), true}}});
            for (const Word moved : {at(0), Word{1}, ~Word{0}})
                offer({{scale, {Op::ShiftLeftLogical, moved, true}, {Op::IAdd, at(0) - moved}}});
        }
    }

    /// Each bit of the index sets a copy of one pattern, at a place of its own.
    void try_spreading() {
        Word pattern = 0;
        Word places = 0;
        int shift = 0;
        std::vector<std::pair<int, int>> moves;
        for (int bit = 0; (1U << bit) < size_; ++bit) {
            const Word value = at(1U << bit) - at(0);
            if (value == 0) continue;
            const int place = std::countr_zero(value);
            pattern = value >> place;
            places |= 1U << place;
            shift = std::max(shift, bit - place);
            moves.emplace_back(bit, place);
        }
        Word multiplier = 0;
        for (const auto& [bit, place] : moves)
            multiplier |= analysis::shl(1, static_cast<Word>(place + shift - bit));
        offer({{{Op::IMul, multiplier},
                {Op::ShiftRightLogical, static_cast<Word>(shift)},
                {Op::BitwiseAnd, places},
                {Op::IMul, pattern},
                {Op::IAdd, at(0)}}});
    }

    void try_words(Word base) {
        Word bits = 0;
        for (Word i = 0; i < size_; ++i) bits |= table_[i] ? at(i) - base : 0;
        if (bits == 0) return;
        for (const int low : {0, std::countr_zero(bits)}) {
            const auto width = static_cast<Word>(std::bit_width(bits >> low));
            // Across several words, an entry's place must be a matter of a mask.
            const Word stride = width * size_ <= 32 ? width : std::bit_ceil(width);
            Form form{{}, {}, 32 / stride};
            form.words.resize((size_ + form.per_word - 1) / form.per_word);
            if (form.words.size() > kMostWords) continue;
            for (Word i = 0; i < size_; ++i)
                form.words[i / form.per_word] |=
                    table_[i] ? (at(i) - base) >> low << i % form.per_word * stride : 0;
            form.steps = {{Op::IMul, stride},
                          {Op::BitwiseAnd, form.words.size() > 1 ? 31 : ~Word{0}},
                          {Op::BitFieldUExtract, width, false, true}};
            if (stride == 32) form.steps = {{Op::CopyObject, 0, false, true}};
            form.steps.insert(form.steps.end(),
                              {{Op::ShiftLeftLogical, static_cast<Word>(low)}, {Op::IAdd, base}});
            offer(std::move(form));
        }
    }

    void try_all(bool is_bool) {
        Word least = ~Word{0};
        Word most_negative = 0;
        for (Word i = 0; i < size_; ++i) {
            least = std::min(least, table_[i].value_or(least));
            most_negative = analysis::smin(most_negative, at(i));
        }
        offer({{}, {}, 64, least == ~Word{0} && is_bool ? 0 : least, is_bool});
        if (is_bool) return try_truths();
        try_formulas();
        try_spreading();
        for (const Word base : {Word{0}, least, most_negative}) try_words(base);
    }

private:
    Word at(Word index) const { return index < size_ ? table_[index].value_or(0) : 0; }

    const Table& table_;
    Word size_;
};

}  // namespace

ir::Index Form::cost() const {
    const auto operations =
        std::ranges::count_if(steps, [](const Step& step) { return step.op != Op::CopyObject; });
    return static_cast<ir::Index>(operations) +
           (words.empty() ? 0 : 2 * static_cast<ir::Index>(words.size() - 1));
}

std::optional<Form> find_form(const Table& table, bool is_bool) {
    Searcher searcher(table);
    searcher.try_all(is_bool);
    return std::move(searcher.best);
}

}  // namespace whittle::passes
