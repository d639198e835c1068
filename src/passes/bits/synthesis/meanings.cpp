#include "passes/bits/synthesis/meanings.hpp"

#include "analysis/patterns.hpp"
#include "spirv/evaluate.hpp"

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

constexpr std::size_t kMostMoves = 128;
constexpr std::size_t kMostTerms = 40;
// A function that is tried on all its arguments has at most so many bits of them, and so many nodes.
constexpr std::size_t kMostBitsTried = 8;
constexpr std::size_t kMostNodesTried = 32;

BitMap extend_sign(const BitMap& map, int width) {
    return (map & low_ones(width)) ^ carryless_product(bit_of(map, width - 1), ~low_ones(width));
}

BitMap inverted(const BitMap& map) {
    return map ^ BitMap {
        {}, ~Word { 0 }
    };
}

std::optional<BitMap> conjunction(const BitMap& a, const BitMap& b) {
    const Word alike = a.varying() & b.varying();
    if (alike != 0 && (a & alike) != (b & alike)) return std::nullopt;
    return (a & (b.ones() | alike)) ^ (b & (a.ones() & b.varying()));
}

std::optional<BitMap> total(const BitMap& a, const BitMap& b) {
    return (a.possible() & b.possible()) << 1 == 0 ? std::optional(a ^ b) : std::nullopt;
}

std::optional<BitMap> product(const BitMap& map, Word factor) {
    if (carries_of_product(map.possible(), factor) != 0) return std::nullopt;
    return carryless_product(map, factor);
}

}  // namespace

void WordSum::add(const WordSum& other, Word factor) {
    constant += other.constant * factor;
    for (const Term& term : other.terms) {
        Term* at = std::ranges::lower_bound(terms, term.atom, {}, &Term::atom);
        if (at == terms.end() || at->atom != term.atom) at = terms.insert(at, {term.atom, 0});
        at->factor += term.factor * factor;
        if (at->factor == 0) terms.erase(at);
    }
}

const BitMap& Meanings::map(Id id) {
    if (const auto known = maps_.find(id); known != maps_.end()) return known->second;
    const bool is_opaque = is_opaque_ && !graph_.value(id) && is_opaque_(id);
    std::optional<BitMap> found = is_opaque ? std::nullopt : derive(id);
    const auto is_looked_up = [&](const Move& move) { return graph_[move.source].since_lookup != 0; };
    if (!is_opaque && graph_[id].since_lookup != 0 && !graph_[id].is_bool &&
        (!found || std::ranges::any_of(found->moves, is_looked_up))) {
        if (std::optional<BitMap> tried = derive_by_trial(id)) found = std::move(tried);
    }
    const bool fits = found && found->moves.size() <= kMostMoves;
    return maps_[id] = fits ? *found : BitMap::of({id, 0, graph_.possible(id)});
}

std::optional<BitMap> Meanings::derive(Id id) {
    const WordNode node = graph_[id];
    const auto arg = [&](std::size_t i) -> const BitMap& { return map(node.args[i]); };
    const Word k = graph_.value(node.args[1]).value_or(32);
    const int by = static_cast<int>(k);
    switch (node.op) {
    case Op::Constant: return BitMap{{}, node.bits};
    case WordNode::kNarrowed:
        return is_source(node.args[0]) ? std::nullopt : std::optional(arg(0) & graph_.possible(id));
    case Op::Not: return inverted(arg(0));
    case Op::BitwiseXor: return arg(0) ^ arg(1);
    case Op::BitwiseAnd: return conjunction(arg(0), arg(1));
    case Op::BitwiseOr: {
        const std::optional<BitMap> neither = conjunction(inverted(arg(0)), inverted(arg(1)));
        return neither ? std::optional(inverted(*neither)) : std::nullopt;
    }
    case Op::IAdd: return total(arg(0), arg(1));
    case Op::ISub:
        return (arg(1).possible() & ~arg(0).ones()) == 0 ? std::optional(arg(0) ^ arg(1)) : std::nullopt;
    case Op::SNegate: return product(arg(0), ~Word{0});
    case Op::IMul: return arg(1).moves.empty() ? product(arg(0), arg(1).constant) : std::nullopt;
    case Op::ShiftLeftLogical: return k < 32 ? std::optional(shifted(arg(0), by)) : std::nullopt;
    case Op::ShiftRightLogical: return k < 32 ? std::optional(shifted(arg(0), -by)) : std::nullopt;
    case Op::ShiftRightArithmetic:
        return k < 32 ? std::optional(extend_sign(shifted(arg(0), -by), 32 - by)) : std::nullopt;
    case Op::BitFieldUExtract:
    case Op::BitFieldSExtract:
    case Op::BitFieldInsert: return derive_field(node);
    case Op::Select: return derive_select(node);
    default: return std::nullopt;
    }
}

std::optional<BitMap> Meanings::derive_field(const WordNode& node) {
    const bool inserts = node.op == Op::BitFieldInsert;
    const Word first = graph_.value(node.args[inserts ? 2 : 1]).value_or(32);
    const Word count = graph_.value(node.args[inserts ? 3 : 2]).value_or(0);
    if (first >= 32 || count == 0 || count > 32 - first) return std::nullopt;
    const int place = static_cast<int>(first);
    const int width = static_cast<int>(count);
    const BitMap& base = map(node.args[0]);
    if (inserts)
        return (base & ~(low_ones(width) << place)) ^ shifted(map(node.args[1]) & low_ones(width), place);
    return node.op == Op::BitFieldUExtract ? shifted(base, -place) & low_ones(width)
                                           : extend_sign(shifted(base, -place), width);
}

std::optional<BitMap> Meanings::derive_select(const WordNode& node) {
    const Id condition = node.args[0];
    const BitMap& yes = map(node.args[1]);
    const BitMap& no = map(node.args[2]);
    const BitMap difference = yes ^ no;
    const std::optional<BitMap> bit = truth(condition);
    if (difference.moves.empty() && bit) return no ^ carryless_product(*bit, difference.constant);
    const Id zero = graph_.constant(0);
    if (difference.moves.empty() && !no.moves.empty())
        return no ^ map(graph_.make(Op::Select, condition, graph_.constant(difference.constant), zero));

    // The side that an equality picks is often a special case of the other.
    const Op test = graph_.op(condition);
    if (test != Op::IEqual && test != Op::INotEqual) return std::nullopt;
    const BitMap& special = test == Op::IEqual ? yes : no;
    const BitMap& general = test == Op::IEqual ? no : yes;
    const BitMap left = given(difference, map(graph_.arg(condition, 0)) ^ map(graph_.arg(condition, 1)), 0);
    if (left == BitMap{}) return general;
    if (left == difference || !special.moves.empty() || left.moves.size() > 1) return std::nullopt;
    const Id rest = this->node(left);
    return general ^ left ^
           map(graph_.make(Op::Select, condition, test == Op::IEqual ? zero : rest,
                           test == Op::IEqual ? rest : zero));
}

/// A table often holds a swizzle: what is read from it, or a field of that, is a map of its indices' bits.
std::optional<BitMap> Meanings::derive_by_trial(Id id) {
    SmallVector<Id, kMostNodesTried> cone{id};
    SmallVector<Move, kMostBitsTried> bits;  // each takes one bit of a source to bit 0
    for (std::size_t i = 0; i < cone.size(); ++i) {
        const WordNode node = graph_[cone[i]];
        if (cone.size() > kMostNodesTried || (node.since_lookup == 0 && node.is_bool)) return std::nullopt;
        if (node.since_lookup != 0) {
            for (const Id arg : node.args) {
                if (arg != 0 && std::ranges::count(cone, arg) == 0) cone.push_back(arg);
            }
            continue;
        }
        for (const Move& move : map(cone[i]).moves) {
            for (Word rest = move.source_mask(); rest != 0; rest &= rest - 1) {
                const Move bit{move.source, -lowest_place(rest), 1};
                if (std::ranges::count(bits, bit) == 0) bits.push_back(bit);
                if (bits.size() > kMostBitsTried) return std::nullopt;
            }
        }
    }
    std::ranges::sort(cone);

    const auto value_of = [&](const BitMap& of, Word trial) {
        Word value = of.constant;
        for (; trial != 0; trial &= trial - 1) {
            const Move& bit = bits[static_cast<std::size_t>(lowest_place(trial))];
            for (const Move& move : of.moves)
                value ^= move.source == bit.source ? shifted(bit.source_mask(), move.shift) & move.mask : 0;
        }
        return value;
    };
    BitMap result;
    SmallVector<Word, kMostNodesTried> values;
    values.resize(cone.size());
    for (Word trial = 0; trial < 1U << bits.size(); ++trial) {
        for (std::size_t i = 0; i < cone.size(); ++i) {
            const WordNode node = graph_[cone[i]];
            std::array<Word, 4> operands{};
            for (std::size_t k = 0; node.since_lookup != 0 && k < operands.size() && node.args[k] != 0; ++k)
                operands[k] =
                    values[static_cast<std::size_t>(std::ranges::find(cone, node.args[k]) - cone.begin())];
            const std::optional<Word> value =
                node.since_lookup != 0 ? graph_.evaluate(node, operands) : value_of(map(cone[i]), trial);
            if (!value) return std::nullopt;
            values[i] = *value;
        }
        // The trials with one bit, or none, make the map, and all others must agree with it.
        const Word change = values.back() ^ value_of(result, trial);
        if (trial == 0) {
            result.constant = change;
        } else if (std::has_single_bit(trial)) {
            result = result ^ carryless_product(
                                  BitMap::of(bits[static_cast<std::size_t>(lowest_place(trial))]), change);
        } else if (change != 0) {
            return std::nullopt;
        }
    }
    return result;
}

std::optional<BitMap> Meanings::truth(Id condition) {
    const WordNode node = graph_[condition];
    if (node.op != Op::LogicalNot && node.op != Op::LogicalNotEqual) return compare(node);
    // A chain of them is followed on one side only, which keeps this linear.
    const Id first = std::max(node.args[0], node.args[1]);
    const Id second = std::min(node.args[0], node.args[1]);
    const std::optional<BitMap> b = second == 0 ? BitMap{{}, 1} : compare(graph_[second]);
    const std::optional<BitMap> a = b ? truth(first) : std::nullopt;
    return a && b ? std::optional(*a ^ *b) : std::nullopt;
}

/// One with a constant, if a single bit decides it.
std::optional<BitMap> Meanings::compare(const WordNode& node) {
    const bool is_order = mirrored(node.op) != Op::Nop;
    const std::optional<Word> other = graph_.value(node.args[1]);
    if (!other || (!is_order && node.op != Op::IEqual && node.op != Op::INotEqual)) return std::nullopt;
    const BitMap& word = map(node.args[0]);
    const Word top = std::bit_floor(word.varying());
    const Word rest = word.varying() ^ top;
    if (top == 0 || (rest != 0 && !is_order)) return std::nullopt;
    const auto answer = [&](Word bits) {
        return static_cast<Word>(
            evaluate(node.op, 1, {spirv::Scalar{word.ones() | bits, 32}, {*other, 32}}).value_or(0));
    };
    if (answer(0) != answer(rest) || answer(top) != answer(top | rest)) return std::nullopt;
    return (bit_of(word, lowest_place(top)) & (answer(0) ^ answer(top))) ^ BitMap { {}, answer(0) };
}

Id Meanings::node(const BitMap& map) {
    Id result = graph_.constant(map.constant);
    for (const Move& move : map.moves)
        result = graph_.make(Op::BitwiseXor, result,
                             graph_.with(Op::BitwiseAnd, graph_.shift(move.source, move.shift), move.mask));
    return result;
}

const WordSum& Meanings::sum(Id id) {
    if (const auto known = sums_.find(id); known != sums_.end()) return known->second;
    const std::optional<WordSum> found = derive_sum(id);
    const bool fits = found && found->terms.size() <= kMostTerms;
    return sums_[id] = fits ? *found : WordSum{{{id, 1}}};
}

WordSum Meanings::sum_of_fields(Id id) {
    WordSum result{{{id, 1}}};
    // The latest term comes first, so that each is opened once.
    for (Id limit = id + 1; result.terms.size() <= kMostTerms;) {
        const auto* end = std::ranges::lower_bound(result.terms, limit, {}, &WordSum::Term::atom);
        if (end == result.terms.begin()) break;
        const WordSum::Term term = *(end - 1);
        limit = term.atom;
        const Op op = graph_.op(term.atom);
        if (!is_source(term.atom) ||
            (op != Op::IAdd && op != Op::ISub && op != Op::IMul && op != Op::SNegate))
            continue;
        const auto operand = [&](std::size_t i) {
            const Id arg = graph_.arg(term.atom, i);
            return graph_.value(arg) ? WordSum{{}, *graph_.value(arg)} : WordSum{{{arg, 1}}};
        };
        const std::optional<Word> k = graph_.value(graph_.arg(term.atom, 1));
        if (op == Op::IMul && !k) continue;
        result.add({{term}}, ~Word{0});
        result.add(operand(0), term.factor * (op == Op::IMul ? *k : op == Op::SNegate ? ~Word{0} : 1));
        if (op == Op::IAdd || op == Op::ISub)
            result.add(operand(1), op == Op::IAdd ? term.factor : 0 - term.factor);
    }
    return result;
}

std::optional<WordSum> Meanings::derive_sum(Id id) {
    const WordNode node = graph_[id];
    const std::optional<Word> k = graph_.value(node.args[1]);
    const auto plus = [&](WordSum result, Id other, Word factor) {
        result.add(sum(other), factor);
        return std::optional(std::move(result));
    };
    switch (node.op) {
    case Op::Constant: return WordSum{{}, node.bits};
    case Op::IAdd: return plus(sum(node.args[0]), node.args[1], 1);
    case Op::ISub: return plus(sum(node.args[0]), node.args[1], ~Word{0});
    case Op::SNegate: return plus({}, node.args[0], ~Word{0});
    case Op::IMul: return k ? plus({}, node.args[0], *k) : std::nullopt;
    case Op::ShiftLeftLogical: return k && *k < 32 ? plus({}, node.args[0], 1U << *k) : std::nullopt;
    case Op::Select: {
        // `c ? x + k : x` is `x + c * k`.
        const std::optional<BitMap> bit = truth(node.args[0]);
        if (!bit || bit->moves.size() != 1) return std::nullopt;
        const Id set = node.args[bit->constant == 0 ? 1 : 2];
        const Id clear = node.args[bit->constant == 0 ? 2 : 1];
        WordSum gap = sum(set);
        gap.add(sum(clear), ~Word{0});
        return gap.terms.empty() ? plus(sum(clear), this->node({bit->moves}), gap.constant) : std::nullopt;
    }
    default: return std::nullopt;
    }
}

}  // namespace whittle::passes
