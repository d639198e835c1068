#include "analysis/bit_map.hpp"

#include <tuple>

namespace whittle::analysis {

BitMap BitMap::of(Move move) {
    move.mask &= shifted(~Word{0}, move.shift);
    return move.mask != 0 ? BitMap{{move}} : BitMap{};
}

Word BitMap::varying() const {
    Word bits = 0;
    for (const Move& move : moves) bits |= move.mask;
    return bits;
}

BitMap operator^(const BitMap& a, const BitMap& b) {
    const auto key = [](const Move& move) { return std::tie(move.source, move.shift); };
    BitMap result{{}, a.constant ^ b.constant};
    const Move* x = a.moves.begin();
    const Move* y = b.moves.begin();
    while (x != a.moves.end() || y != b.moves.end()) {
        const bool from_a = y == b.moves.end() || (x != a.moves.end() && key(*x) <= key(*y));
        const bool from_b = x == a.moves.end() || (y != b.moves.end() && key(*y) <= key(*x));
        Move move = from_a ? *x : *y;
        move.mask = (from_a ? x++->mask : 0) ^ (from_b ? y++->mask : 0);
        if (move.mask != 0) result.moves.push_back(move);
    }
    return result;
}

BitMap operator&(const BitMap& map, Word mask) {
    BitMap result{{}, map.constant & mask};
    for (const Move& move : map.moves) {
        if ((move.mask & mask) != 0) result.moves.push_back({move.source, move.shift, move.mask & mask});
    }
    return result;
}

BitMap shifted(const BitMap& map, int by) {
    BitMap result{{}, shifted(map.constant, by)};
    for (const Move& move : map.moves) {
        if (const Word mask = shifted(move.mask, by))
            result.moves.push_back({move.source, move.shift + by, mask});
    }
    return result;
}

BitMap carryless_product(const BitMap& map, Word factor) {
    BitMap result;
    for (; factor != 0; factor &= factor - 1) result = result ^ shifted(map, lowest_place(factor));
    return result;
}

/// Whatever carries for some value does so when all the bits are set.
Word carries_of_product(Word possible, Word factor) {
    Word carries = 0;
    for (Word total = 0; factor != 0; factor &= factor - 1) {
        const Word copy = possible << lowest_place(factor);
        carries |= (total + copy) ^ total ^ copy;
        total += copy;
    }
    return carries;
}

BitMap given(const BitMap& map, const BitMap& known, Word value) {
    Word once = 0;
    Word twice = 0;
    for (const Move& move : known.moves) {
        twice |= once & move.mask;
        once |= move.mask;
    }
    BitMap result{{}, map.constant};
    for (Move move : map.moves) {
        for (const Move& fixed : known.moves) {
            if (fixed.source != move.source) continue;
            const Word bits = move.mask & shifted(fixed.mask & ~twice, move.shift - fixed.shift);
            result.constant ^= bits & shifted(value ^ known.constant, move.shift - fixed.shift);
            move.mask &= ~bits;
        }
        if (move.mask != 0) result.moves.push_back(move);
    }
    return result;
}

SmallVector<BitMap, 4> by_source(const BitMap& map) {
    SmallVector<BitMap, 4> parts;
    for (const Move& move : map.moves) {
        if (parts.empty() || parts.back().moves[0].source != move.source) parts.emplace_back();
        parts.back().moves.push_back(move);
    }
    return parts;
}

BitMap reading(const BitMap& map, Word source_bits) {
    BitMap result;
    for (const Move& move : map.moves) {
        if (const Word mask = move.mask & shifted(source_bits, move.shift))
            result.moves.push_back({move.source, move.shift, mask});
    }
    return result;
}

}  // namespace whittle::analysis
