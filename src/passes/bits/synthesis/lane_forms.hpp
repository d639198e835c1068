// Other spellings of one value, in sums, products and bitwise operations alone. Each is dearer than the value
// was, but can be done on many lanes of a word at once.
#pragma once

#include "passes/bits/synthesis/meanings.hpp"

namespace whittle::passes {

/// For a select, a minimum, a maximum, a clamp or a quotient: an equal map. With `multiplies`, a select
/// becomes a product, which suits lanes that choose between the same two values.
std::optional<BitMap> without_choices(WordGraph& graph, Meanings& meanings, Id id, bool multiplies);

/// For a sum: a map that agrees with it in the `needed` bits, and whose sums take at most `room` bits.
std::optional<BitMap> in_fewer_bits(WordGraph& graph, Meanings& meanings, Id id, Word needed, int room);

}  // namespace whittle::passes
