// The tricks for tests, and for chains of selects. A chain on the values of an index reads a table that is
// packed into words, and one on the bits of a word searches for a bit.
//
//   i == 0 ? a : i == 1 ? b : i == 2 ? c : d, for bytes   =>   bitfieldExtract(a | b << 8 | …, i << 3, 8)
//   (m & 1) != 0 ? 0 : (m & 2) != 0 ? 1 : … : -1          =>   findLSB(m & 0xFF)
#include "passes/bits/synthesis/speller.hpp"
#include "spirv/evaluate.hpp"

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

constexpr Word kFewestChoices = 4;
constexpr Word kMostChoices = 16;
constexpr std::size_t kMostTests = 64;

/// What a chain gives if the index has this value.
Id choice_at(const WordGraph& graph, Id id, Id index, Word value) {
    while (graph.op(graph.bare(id)) == Op::Select) {
        const WordNode select = graph[graph.bare(id)];
        const WordNode test = graph[select.args[0]];
        const std::optional<Word> limit = graph.value(test.args[1]);
        if (test.args[0] != index || !limit || test.op == Op::Select) break;
        id = select.args[evaluate(test.op, 1, {spirv::Scalar{value, 32}, {*limit, 32}}) == 1U ? 1 : 2];
    }
    return id;
}

}  // namespace

/// Bits of one word are tested together, and where they lie.
Id Speller::spell_test(Id root) {
    // With `is_all`, it is a conjunction of equalities; else the negation of one.
    const bool is_all = graph_.op(root) != Op::LogicalOr && graph_.op(root) != Op::INotEqual;
    Id source = 0;
    Word bits = 0;
    Word value = 0;
    SmallVector<Id, 8> parts{root};
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const WordNode part = graph_[parts[i]];
        if (part.op == (is_all ? Op::LogicalAnd : Op::LogicalOr) && parts.size() < kMostTests) {
            parts.insert(parts.end(), {part.args[0], part.args[1]});
            continue;
        }
        // The part holds, or fails, if this is 0.
        std::optional<BitMap> difference = meanings_.truth(parts[i]);
        if (difference) {
            difference->constant ^= is_all ? 1 : 0;
        } else if (part.op == (is_all ? Op::IEqual : Op::INotEqual)) {
            difference = meanings_.map(part.args[0]) ^ meanings_.map(part.args[1]);
        }
        if (!difference || difference->moves.size() != 1 || difference->ones() != 0) return 0;
        const Move& move = difference->moves[0];
        if ((source != 0 && move.source != source) || (bits & move.source_mask()) != 0) return 0;
        source = move.source;
        bits |= move.source_mask();
        value |= shifted(difference->constant, -move.shift);
    }
    return noted(
        graph_.with(is_all ? Op::IEqual : Op::INotEqual, graph_.with(Op::BitwiseAnd, source, bits), value),
        "bits are tested where they lie");
}

Id Speller::spell_lookup(Id root) {
    const Id index = graph_.arg(graph_.arg(root, 0), 0);
    if (index == 0 || graph_[index].is_bool || graph_.bounds(index).high >= kMostChoices) return 0;
    const Word count = graph_.bounds(index).high + 1;
    if (count < kFewestChoices) return 0;
    SmallVector<Id, kMostChoices> entries;
    Word bits = 1;
    for (Word i = 0; i < count; ++i) {
        entries.push_back(choice_at(graph_, root, index, i));
        bits |= graph_.possible(entries.back());
        if (entries.back() == root || !graph_[entries.back()].is_defined) return 0;
    }
    const auto width = static_cast<Word>(width_of_bits(bits));
    const Word stride = width * count <= 32 ? width : std::bit_ceil(width);
    // make_tables is better at constants.
    if (stride * count > 64 ||
        std::ranges::all_of(entries, [&](Id id) { return graph_.value(id).has_value(); }))
        return 0;

    std::array<BitMap, 2> words;
    for (Word i = 0; i < count; ++i) {
        BitMap& word = words[i * stride / 32];
        word = word ^ BitMap::of({entries[i], static_cast<int>(i * stride % 32),
                                  graph_.possible(entries[i]) << i * stride % 32});
    }
    Id table = spell(words[0]);
    Id place = graph_.with(Op::IMul, index, stride);
    if (stride * count > 32) {
        const Id upper = spell(words[1]);
        table = graph_.make(Op::Select, graph_.with(Op::ULessThan, index, 32 / stride), table, upper);
        place = graph_.with(Op::BitwiseAnd, place, 31);
    }
    return noted(
        graph_.has_bit_fields()
            ? graph_.make(Op::BitFieldUExtract, table, place, graph_.constant(width))
            : graph_.with(Op::BitwiseAnd, graph_.make(Op::ShiftRightLogical, table, place), smear(bits)),
        "the values to choose from are packed into words");
}

Id Speller::spell_search(Id root) {
    // Each link gives `slope * place + offset` if the bit at its place is set, and the places run one way.
    Id source = 0;
    Word bits = 0;
    Word slope = 0;
    Word offset = 0;
    bool goes_up = false;
    Id rest = root;
    for (; graph_.op(graph_.bare(rest)) == Op::Select;) {
        const WordNode select = graph_[graph_.bare(rest)];
        const std::optional<BitMap> bit = meanings_.truth(select.args[0]);
        if (!bit || bit->moves.size() != 1 || (source != 0 && source != bit->moves[0].source)) break;
        const std::optional<Word> value = graph_.value(select.args[1 + bit->constant]);
        const auto place = static_cast<Word>(-bit->moves[0].shift);
        if (!value) break;
        if (std::has_single_bit(bits)) {
            const auto first = static_cast<Word>(lowest_place(bits));
            goes_up = place > first;
            slope = *value - offset == place - first ? 1 : ~Word{0};
            offset -= slope * first;
        }
        if (bits == 0) {
            offset = *value;
        } else if (*value != slope * place + offset ||
                   !(goes_up ? 1U << place > bits : 1U << place < lowest_bit(bits))) {
            break;
        }
        source = bit->moves[0].source;
        bits |= 1U << place;
        rest = select.args[2 - bit->constant];
    }
    if (std::popcount(bits) < 2) return 0;
    const Id word = graph_.with(Op::BitwiseAnd, source, bits);
    const Id found = graph_.make(goes_up ? Op::GlslFindILsb : Op::GlslFindUMsb, word);
    const Id value = slope == 1 ? graph_.with(Op::IAdd, found, offset)
                                : graph_.make(Op::ISub, graph_.constant(offset), found);
    // A search that finds nothing gives -1.
    return noted(graph_.value(rest) == offset - slope
                     ? value
                     : graph_.make(Op::Select, graph_.with(Op::INotEqual, word, 0), value, rest),
                 "a chain of tests is a search for a bit");
}

}  // namespace whittle::passes
