// Tegra's block-linear order, in units of 16 bytes, which it keeps whole. surface.hpp has the plain form.
// The index of unit x of row y is the sum of a part for each. A block is 1 << gob_shift GOBs high.

uint block_linear_column(uint x, uint gob_shift) {
    return (x & ~3u) << (gob_shift + 3u) | (x & 2u) << 3 | (x & 1u) << 1;  // mutate-ok: the top bit is shifted out
}

// `pitch` is the width of a row in units.
uint block_linear_row(uint y, uint gob_shift, uint pitch) {
    uint first = y & (~7u << gob_shift);  // of its row of blocks
    // mutate-ok: the top bit is shifted out
    return first * pitch + (((y - first) & ~7u) << 2 | (y & 6u) << 1 | (y & 1u));
}
