// Where the rows of a block are.

// Byte x of each row of a block whose band starts at a multiple of its height, in units of `size` bytes.
// `halve` is 1 for chroma. Within a GOB, the way from one row to another is a constant.
Column band_places(Plane plane, uint x, uint y, uint halve, uint size) {
    ASSUME((plane.start | plane.pitch) % size == 0u);
    Column places;
    uint column = column_of(plane, x);
    if (plane.is_tiled != 0u) {
        EACH_ROW(r) {
            uint down = r * STEP >> halve;
            // mutate-ok: only an interleaved block reaches a second GOB
            uint first = tiled_row(plane, (y >> halve) + down / 8u * 8u) + column;
            places[r] = first / size + (down % 8u / 2u * 64u + down % 2u * 16u) / size;  // mutate-ok: the same
        }
    } else {
        uint first = plane.start + (y >> halve) * plane.pitch + column;
        EACH_ROW(r) places[r] = first / size + (r * STEP >> halve) * (plane.pitch / size);
    }
    return places;
}

#ifdef UNALIGNED
// The rows of any block, or the chroma rows that it touches: each of its own if it has every other row.
Column rows_of(Plane plane, uint y, uint halve) {
    Column rows;
    uint first = uint(int(y) >> halve);  // it may be above the plane
    uint step = halve != 0u ? 1u : STEP;
    if (plane.is_tiled != 0u) {
        EACH_ROW(r) rows[r] = tiled_row(plane, first + r * step);
    } else {
        EACH_ROW(r) rows[r] = plane.start + (first + r * step) * plane.pitch;
    }
    return rows;
}
#endif
