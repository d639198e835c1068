#include "passes/bits/synthesis/assemble.hpp"

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

/// With more moves, only the first and the last are tried as the base of the inserts.
constexpr std::size_t kMostBasesTried = 6;
constexpr int kMostInBase = 2;

class Assembler {
public:
    Assembler(WordGraph& graph, const BitMap& map, Word wanted)
        : graph_(graph), map_(map), varying_(map.varying()), wanted_(wanted) {
        // An Or with the constant hides whatever else is in its bits.
        if ((map.constant & varying_) == 0) wanted_ &= ~map.constant;
    }

    Id run() {
        const std::size_t count = map_.moves.size();
        SmallVector<Word, 8> fields;
        fields.resize(count);
        Id best = build(fields);
        if (!graph_.has_bit_fields() || count == 0) return best;
        for (std::size_t i = 0; i < count; ++i) fields[i] = field_for(map_.moves[i]);
        if (std::ranges::count(fields, 0U) == std::ssize(fields)) return best;
        // A move may be cheaper as a part of the base. The one that gains most goes there first.
        Id inserted = build(fields);
        for (int round = 0; round < kMostInBase; ++round) {
            std::size_t chosen = count;
            for (std::size_t i = 0; i < count; ++i) {
                if (fields[i] == 0 || (count > kMostBasesTried && i != 0 && i != count - 1)) continue;
                const Word field = std::exchange(fields[i], 0);
                const Id other = build(fields);
                if (graph_.cheaper(inserted, other) != inserted) {
                    inserted = other;
                    chosen = i;
                }
                fields[i] = field;
            }
            if (chosen == count) break;
            fields[chosen] = 0;
        }
        return graph_.cheaper(best, inserted);
    }

private:
    /// What a shift alone brings along.
    Word strays(const Move& move) const {
        return shifted(graph_.possible(move.source), move.shift) & ~move.mask;
    }

    /// The bits that an insert of this move would write, or 0 if it would spoil others.
    Word field_for(const Move& move) const {
        Word taken = strays(move) & wanted_;
        for (const Move& other : map_.moves) {
            if (&other != &move) taken |= other.mask;
        }
        // One that starts at bit 0 of its source needs no shift.
        for (const int first : {move.shift, lowest_place(move.mask)}) {
            const Word field = first >= 0 ? smear(move.mask) & ~low_ones(first) : taken;
            if ((field & taken) == 0 && field != 0) return field;
        }
        return 0;
    }

    Id place(const Move& move, Word care) {
        const Id moved = graph_.shift(move.source, move.shift);
        const Word unwanted = strays(move) & care;
        if (unwanted == 0) return moved;
        const Word mask = move.shift < 0 && (smear(move.mask) & unwanted) == 0 ? smear(move.mask) : move.mask;
        const Id masked = graph_.with(Op::BitwiseAnd, moved, mask);
        if (move.shift == 0) return masked;
        // Other code may have masked the source already.
        const Id early = graph_.with(Op::BitwiseAnd, move.source, move.source_mask());
        return graph_.uses(early) != 0 ? graph_.cheaper(masked, graph_.shift(early, move.shift)) : masked;
    }

    Id join(std::span<const Move> moves, Word care) {
        Id total = 0;
        Word filled = 0;
        for (const Move& move : moves) {
            const Id part = place(move, care);
            total = total == 0 ? part
                               : graph_.make((filled & move.mask) == 0 ? Op::BitwiseOr : Op::BitwiseXor,
                                             total, part);
            filled |= move.mask;
        }
        return total;
    }

    /// `fields` has, by move, the bits to insert it into; 0 for those that make up the base.
    Id build(const SmallVector<Word, 8>& fields) {
        SmallVector<Move, 8> base;
        Word covered = 0;
        Word filled = 0;
        for (std::size_t i = 0; i < fields.size(); ++i) {
            covered |= fields[i];
            if (fields[i] != 0) continue;
            base.push_back(map_.moves[i]);
            filled |= map_.moves[i].mask;
        }
        const Word care = wanted_ & ~covered;
        Word constant = map_.constant;
        Id total = join(base, care);
        if (base.empty()) total = graph_.constant((constant & covered) == 0 ? std::exchange(constant, 0) : 0);
        if (base.size() > 1 && (care & ~filled) != 0)
            total = graph_.cheaper(total, graph_.with(Op::BitwiseAnd, join(base, filled), filled));
        // Where two fields overlap, both have zeros or bits that are not wanted.
        for (std::size_t i = 0; i < fields.size(); ++i) {
            if (fields[i] == 0) continue;
            const int first = lowest_place(fields[i]);
            const Id count = graph_.constant(static_cast<Word>(std::popcount(fields[i])));
            const Id offset = graph_.constant(static_cast<Word>(first));
            total =
                graph_.make(Op::BitFieldInsert, total,
                            graph_.shift(map_.moves[i].source, map_.moves[i].shift - first), offset, count);
        }
        return graph_.with((constant & varying_) == 0 ? Op::BitwiseOr : Op::BitwiseXor, total, constant);
    }

    WordGraph& graph_;
    const BitMap& map_;
    const Word varying_;
    Word wanted_;
};

}  // namespace

unsigned least_cost(WordGraph& graph, const BitMap& map) {
    SmallVector<Id, 8> sources;
    unsigned cost = 0;
    for (const Move& move : map.moves) {
        cost += (sources.empty() ? 0U : 1U) + (move.shift < 0 ? 1U : 0U);
        sources.push_back(move.source);
    }
    return cost + graph.cost(sources);
}

Id assemble(WordGraph& graph, const BitMap& map, Word wanted) {
    // Every form needs the sources, so the comparisons can leave them out.
    for (const Move& move : map.moves) graph.hold(move.source);
    const Id result = Assembler(graph, map, wanted).run();
    for (const Move& move : map.moves) graph.release(move.source);
    return result;
}

}  // namespace whittle::passes
