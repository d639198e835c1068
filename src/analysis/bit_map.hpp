// Where each bit of a word comes from: it is constant, a bit of another word, or an exclusive or of such.
#pragma once

#include "analysis/bounds.hpp"
#include "support/small_vector.hpp"

#include <bit>

namespace whittle::analysis {

/// To the left, or to the right if `by` is negative.
constexpr Word shifted(Word bits, int by) {
    return by >= 0 ? shl(bits, static_cast<Word>(by)) : lshr(bits, static_cast<Word>(-by));
}
constexpr Word low_ones(int count) { return shifted(1, count) - 1; }
constexpr int lowest_place(Word bits) { return std::countr_zero(bits); }
/// One more than the place of the highest bit.
constexpr int width_of_bits(Word bits) { return 32 - std::countl_zero(bits); }

/// The bits of one word that travel the same distance: `shifted(source, shift) & mask`.
struct Move {
    std::uint32_t source = 0;  ///< any name for a word
    int shift = 0;
    Word mask = 0;

    Word source_mask() const { return shifted(mask, -shift); }
    auto operator<=>(const Move&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The exclusive or of a constant and some moves. Equal functions of the sources have equal maps.
struct BitMap {
    SmallVector<Move, 4> moves;  ///< by source and shift, and none is empty
    Word constant = 0;

    static BitMap of(Move move);
    /// The bits that depend on a source.
    Word varying() const;
    Word possible() const { return varying() | constant; }
    /// Those that are surely 1.
    Word ones() const { return constant & ~varying(); }
    bool operator==(const BitMap&) const = default;
};

BitMap operator^(const BitMap& a, const BitMap& b);
BitMap operator&(const BitMap& map, Word mask);
BitMap shifted(const BitMap& map, int by);

/// One bit, moved to bit 0.
inline BitMap bit_of(const BitMap& map, int place) { return shifted(map & shifted(1, place), -place); }
/// The copies of `map` at each place of `factor`, joined by exclusive or.
BitMap carryless_product(const BitMap& map, Word factor);
/// The places into which something may carry, when a word that has only these bits is multiplied.
Word carries_of_product(Word possible, Word factor);
/// What is left of `map` where `known` is `value`.
BitMap given(const BitMap& map, const BitMap& known, Word value);

/// The moves of each source.
SmallVector<BitMap, 4> by_source(const BitMap& map);
/// Those that read these bits of their sources.
BitMap reading(const BitMap& map, Word source_bits);

}  // namespace whittle::analysis
