// Reads a run of bytes or half words, each taken from its word with a shift, through windows of 32 bits. The
// run may start anywhere, so a window is two words funnelled.
//
//   for k in 0..3: b[k] = w[(a + k) / 4] >> (a + k) % 4 * 8 & 0xFF
//   =>   s = a % 4 * 8;  all = w[a / 4] >> s | w[(a + 3) / 4] << 1 << 31 - s;  b[k] = all >> 8 * k & 0xFF
//
// It reads no word that the source does not, and each on its own, so robust access gives the same bytes. That
// holds too where the address wraps, and a run begins out of range and ends at the buffer's first word.
#include "analysis/demanded.hpp"
#include "analysis/memory.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;
using analysis::plain_op;
using analysis::split_constant;
using analysis::Word;

namespace {

constexpr std::size_t kShortestRun = 3;
constexpr Index kLongestStretch = 2048;

/// The unit at `base + offset` of the words from `first_word` on, of the array that `array` leads to.
struct Unit {
    Index shift = 0;  // the instruction that brings it down
    Index load = 0;
    std::vector<std::uint32_t> array;
    Ref first_word;
    Ref base;
    Word offset = 0;
    Word per_word = 0;  // as a power of two
    // A part of `offset` was added to the word's index, where it does not wrap alike.
    bool adds_words = false;
};

struct Run {
    std::vector<Unit> units;  // by offset
    Word size = 0;
};

/// The terms of a sum that decide its remainder by `units`.
struct Remainder {
    std::multiset<std::uint32_t> terms;
    Word constant = 0;

    bool operator==(const Remainder&) const = default;
};

void add_terms(const View& view, Ref value, Word units, Remainder& sum, int depth) {
    value = analysis::skip_sign_casts(view, value);
    const Op op = plain_op(view, value);
    if (const std::optional<Word> constant = analysis::word_constant(view, value)) {
        sum.constant = (sum.constant + *constant) % units;
    } else if (op == Op::IAdd && depth < 4) {
        for (Index i = 0; i < 2; ++i) add_terms(view, view.arg(value, i), units, sum, depth + 1);
    } else if (op == Op::BitwiseAnd && depth < 4 &&
               (analysis::word_constant(view, view.arg(value, 1)).value_or(0) + 1) % units == 0) {
        add_terms(view, view.arg(value, 0), units, sum, depth + 1);
    } else if (analysis::field_of(view, value).mask % units != 0 &&
               (op != Op::IMul ||
                analysis::word_constant(view, view.arg(value, 1)).value_or(1) % units != 0)) {
        sum.terms.insert(value.bits());
    }
}

Remainder remainder_of(const View& view, Ref value, Word units) {
    Remainder sum;
    add_terms(view, value, units, sum, 0);
    return sum;
}

std::optional<Unit> unit_of(const View& view, Index index, Word demanded) {
    const Ref value = Ref::local(index);
    if (plain_op(view, value) != Op::ShiftRightLogical && plain_op(view, value) != Op::BitFieldUExtract)
        return std::nullopt;
    const Ref load = analysis::skip_sign_casts(view, view.arg(value, 0));
    if (plain_op(view, load) != Op::Load || view.effect(load) > Effect::Reads ||
        !analysis::is_word(view.type(load)))
        return std::nullopt;
    const Ref pointer = view.arg(load, 0);
    if (plain_op(view, pointer) != Op::AccessChain ||
        view.type(pointer).storage == StorageClass::PhysicalStorageBuffer)
        return std::nullopt;

    const analysis::Field shift = analysis::field_of(view, view.arg(value, 1));
    if (!(shift.shift == 3 && shift.mask == 24) && !(shift.shift == 4 && shift.mask == 16))
        return std::nullopt;
    const Word bits = 1U << shift.shift;
    const Word count = view.op(value) == Op::BitFieldUExtract
                           ? analysis::word_constant(view, view.arg(value, 2)).value_or(0)
                           : 0;
    if (view.op(value) == Op::BitFieldUExtract ? count != bits : demanded >> bits != 0) return std::nullopt;

    Unit unit{index, load.index(), {}, {}, {}, 0, static_cast<Word>(5 - shift.shift)};
    const Refs chain = view.args(pointer);
    for (std::size_t i = 0; i + 1 < chain.size(); ++i) unit.array.push_back(chain[i].bits());
    const auto [sum, words] = split_constant(view, chain[chain.size() - 1]);
    const bool has_two = plain_op(view, sum) == Op::IAdd;
    for (Index i = 0; i < (has_two ? 2U : 1U) && sum; ++i) {
        const Ref word = analysis::skip_sign_casts(view, has_two ? view.arg(sum, i) : sum);
        if (plain_op(view, word) != Op::ShiftRightLogical ||
            analysis::word_constant(view, view.arg(word, 1)) != unit.per_word)
            continue;
        const auto [base, offset] = split_constant(view, view.arg(word, 0));
        const Word units = 1U << unit.per_word;
        if (!base || remainder_of(view, view.arg(word, 0), units) != remainder_of(view, shift.source, units))
            continue;
        // A constant that was taken out of the address cannot be told from one that was added to the index.
        if (offset > 0xFFFF || words > 0xFFFF) return std::nullopt;
        unit.first_word = has_two ? view.arg(sum, 1 - i) : Ref();
        unit.base = base;
        unit.offset = offset + words * units;
        unit.adds_words = words != 0;
        return unit;
    }
    return std::nullopt;
}

/// Whether all that lies between two loads runs with them, and leaves their words alone.
bool is_quiet(const View& view, Index first, Index last) {
    const Function& function = view.function();
    if (last - first > kLongestStretch) return false;
    const Ref array = view.root(function.args(first)[0]);
    return std::ranges::none_of(Range{first, last}, [&](Index index) {
        const Inst& inst = function[index];
        if (inst.effect == Effect::Control) return true;
        if (inst.effect != Effect::Writes || inst.op == Op::AssumeTrueKHR) return false;
        return !analysis::is_plain_write(view, index) ||
               (function[first].effect == Effect::Reads && analysis::may_change(view, index, array));
    });
}

/// By the first of their loads.
std::multimap<Index, Run> find_runs(const View& view) {
    const std::vector<Word> demanded = analysis::demanded_bits(view);
    std::map<std::tuple<std::vector<std::uint32_t>, std::uint32_t, std::uint32_t, Word>, std::vector<Unit>>
        groups;
    for (const Index index : view.function().all()) {
        if (std::optional<Unit> unit = unit_of(view, index, demanded[index]))
            groups[{unit->array, unit->first_word.bits(), unit->base.bits(), unit->per_word}].push_back(
                std::move(*unit));
    }
    std::multimap<Index, Run> runs;
    for (auto& [key, units] : groups) {
        std::ranges::stable_sort(units, {}, &Unit::offset);
        for (auto first = units.begin(), last = first; first != units.end(); first = last) {
            Index earliest = first->load;
            Index latest = first->load;
            for (++last; last != units.end() && last->offset - last[-1].offset <= 1 &&
                         is_quiet(view, std::min(earliest, last->load), std::max(latest, last->load));
                 ++last) {
                earliest = std::min(earliest, last->load);
                latest = std::max(latest, last->load);
            }
            const Word size = last[-1].offset - first->offset + 1;
            if (size >= (first->per_word == 1 ? 2 : kShortestRun))
                runs.emplace(earliest, Run{{first, last}, size});
        }
    }
    return runs;
}

class Merger : public WordRewriter {
public:
    Merger(Builder& out, const Function& source, Context& context, const std::multimap<Index, Run>& runs)
        : WordRewriter(out, source, context), runs_(runs) {}

private:
    void rewrite(Index index) override {
        for (auto [run, end] = runs_.equal_range(index); run != end; ++run) read(run->second, index);
        const auto found = units_.find(index);
        found == units_.end() ? copy(index) : define(index, cast(found->second, source_[index].type));
    }

    void read(const Run& run, Index load) {
        const Unit& first = run.units[0];
        // With no offset in words, the word at the top lies beyond any buffer.
        const bool may_wrap = facts_.of(map(first.base)).high > ~(first.offset + run.size) &&
                              (first.first_word || !module_.assumes_in_bounds);
        if (may_wrap && std::ranges::any_of(run.units, &Unit::adds_words)) return;
        const Word per_word = 1U << first.per_word;
        const Word bits = 32 >> first.per_word;
        const auto word_of = [&](Word offset) {
            const Ref places = word(first.per_word);
            const Ref at = emit(Op::ShiftRightLogical,
                                emit(Op::IAdd, map(first.base), word(first.offset + offset)), places);
            return first.first_word ? emit(Op::IAdd, map(first.first_word), at) : at;
        };
        const auto load_word = [&](Ref at) {
            const Index pointer = source_.args(load)[0].index();
            Refs chain = map_args(pointer);
            chain[chain.size() - 1] = at;
            return out_.emit(Op::Load, source_[load].type,
                             {out_.emit(Op::AccessChain, source_[pointer].type, chain)});
        };
        const Ref width = word(bits);
        const Ref within = word(per_word - 1);
        const Ref shift =
            emit(Op::IMul, emit(Op::BitwiseAnd, emit(Op::IAdd, map(first.base), word(first.offset)), within),
                 width);
        std::vector<Ref> windows;
        Ref low = load_word(word_of(0));
        for (Word at = 0; at < run.size; at += per_word) {
            Ref window = emit(Op::ShiftRightLogical, low, shift);
            if (at + 1 < run.size) {
                const Ref step = at + per_word < run.size && !may_wrap ? word(at / per_word + 1) : Ref();
                low = load_word(step ? emit(Op::IAdd, word_of(0), step)
                                     : word_of(std::min(at + per_word, run.size - 1)));
                // In two steps, since a shift by 32 is undefined.
                const Ref back = emit(Op::ISub, word(31), shift);
                window = emit(Op::BitwiseOr, window,
                              emit(Op::ShiftLeftLogical, emit(Op::ShiftLeftLogical, low, word(1)), back));
            }
            windows.push_back(window);
        }
        for (const Unit& unit : run.units) {
            const Word at = unit.offset - first.offset;
            units_[unit.shift] =
                emit({windows[at / per_word], -static_cast<int>(at % per_word * bits), (1U << bits) - 1});
        }
        out_.explain("neighbouring bytes are read as words");
    }

    const std::multimap<Index, Run>& runs_;
    std::map<Index, Ref> units_;
};

}  // namespace

bool merge_byte_loads(Context& context, Function& function) {
    const View view(context.module, function);
    if (std::ranges::none_of(function.all(),
                             [&](Index index) { return unit_of(view, index, 0).has_value(); }))
        return false;
    const std::multimap<Index, Run> runs = find_runs(view);
    return !runs.empty() && rewrite_if_cheaper<Merger>(context, function, context, runs);
}

}  // namespace whittle::passes
