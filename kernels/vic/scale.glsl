// A block of a scaled layer, as words in the source's order. The loops stay loops, and move their results
// along instead of indexing, which would put them in memory.

uint row_of(Plane plane, uint y) {
    return plane.is_tiled != 0u ? tiled_row(plane, y) : plane.start + y * plane.pitch;
}

ivec4 weights_at(int position, uint taps) {
    int t = position >> 8 & 255;
    if (taps == 1u) return ivec4(256);  // mutate-ok: only the first is used
    if (taps == 2u) return ivec4(256 - t, ivec3(t));
    // mutate-ok: adding t to the first or the last moves no weight at any phase
    ivec3 cubic = ((ivec3(-1, -3, 1) * t + ivec3(512, 1024, -256)) * t + ivec3(-65536, 65536, 0)) * t;
    ivec3 outer = cubic + 65536 >> 17;  // mutate-ok: no phase is one below a tie
    return ivec4(outer.x, 256 - outer.x - outer.y - outer.z, outer.yz);
}

// The taps across, which all the pixels of a column share.
struct Taps {
    ivec4 weights;
    uvec4 columns, chroma_columns;
};

Taps taps_across(uint s, uint x) {
    Sampling across = job.layers[s].across;
    uint count = job.layers[s].plane_count;
    int position = int(across.origin + x * across.step);
    Taps taps;
    taps.weights = weights_at(position, job.layers[s].taps_across);
    EACH_COLUMN(i) {
        uint source = uint(clamp((position >> 16) + int(i), across.first, across.last));
        taps.columns[i] = column_of(job.layers[s].planes[0], count == 1u ? source * 4u : source);
        taps.chroma_columns[i] = column_of(job.layers[s].planes[1], source / 2u * (count == 2u ? 2u : 1u));
    }
    return taps;
}

int load_byte(uint at) { return byte_of(source_words[at / 4u], at % 4u); }

ivec4 filtered_row(uint s, Taps taps, uint y) {
    ivec4 sums = ivec4(0);
    uint row = row_of(job.layers[s].planes[0], y);
    if (job.layers[s].plane_count == 1u) {
        EACH_COLUMN(i) {  // mutate-ok: there is no fifth tap
            if (i < job.layers[s].taps_across)
                sums += ivec4(unpacked(source_words[(row + taps.columns[i]) / 4u])) * taps.weights[i];
        }
        return sums;
    }
    uvec2 chroma_rows = uvec2(row_of(job.layers[s].planes[1], y / 2u), row_of(job.layers[s].planes[2], y / 2u));
    EACH_COLUMN(i) {
        uvec2 at = chroma_rows + taps.chroma_columns[i];
        if (i < job.layers[s].taps_across)
            sums.xyz += ivec3(load_byte(at.x), load_byte(row + taps.columns[i]), load_byte(at.y)) * taps.weights[i];
    }
    return sums;
}

uint filtered(uint s, Taps taps, uint y) {
    Sampling down = job.layers[s].down;
    int position = int(down.origin + y * down.step);
    ivec4 weights = weights_at(position, job.layers[s].taps_down);
    ivec4 sums = ivec4(32768);  // mutate-ok: a YUV output has no alpha
    for (uint j = 0u; j < job.layers[s].taps_down; ++j) {
        sums += filtered_row(s, taps, uint(clamp((position >> 16) + int(j), down.first, down.last))) * weights.x;
        weights = weights.yzwx;
    }
    return packed(uvec4(clamp(sums >> 16, 0, 255)));
}

Block scaled(uint s, uint x, uint y) {
    Block block;
    uvec4 words = uvec4(x);
    EACH_ROW(r) block[r] = words;  // mutate-ok: these values are pushed out
    [[dont_unroll]] for (uint column = x; column != x + 4u; ++column) {
        Taps taps = taps_across(s, column);
        [[dont_unroll]] for (uint row = y; row != y + ROWS; ++row) {
            words = uvec4(words.yzw, filtered(s, taps, row));
        }
        EACH_ROW(r) block[r] = uvec4(block[r].yzw, words[r]);
    }
    return block;
}
