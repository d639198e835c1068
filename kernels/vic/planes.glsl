// Where the bytes of a block are. An address is the sum of a row's part and a column's.

bool has_column(Box box, uint x) { return x >= box.left && x < box.right; }
bool has_row(Box box, uint y) { return y >= box.top && y < box.bottom; }

uint column_of(Plane plane, uint x) {
    ASSUME(plane.gob_shift <= 5u);
    return plane.is_tiled != 0u ? block_linear_column(x / 16u, plane.gob_shift) * 16u + x % 16u : x;
}

uint tiled_row(Plane plane, uint y) {
    ASSUME(plane.gob_shift <= 5u && plane.pitch % 64u == 0u);
    return plane.start + block_linear_row(y, plane.gob_shift, plane.pitch / 16u) * 16u;
}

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
// The rows of any block.
Column rows_of(Plane plane, uint y, uint halve) {
    Column rows;
    if (plane.is_tiled != 0u) {
        EACH_ROW(r) rows[r] = tiled_row(plane, y + r >> halve);
    } else {
        EACH_ROW(r) rows[r] = plane.start + (y + r >> halve) * plane.pitch;
    }
    return rows;
}
#endif
