// A block of a layer that is not scaled. The part of it that the layer does not cover may have any address, so
// a load is held within the bound range, and its value is never used.

uint load_word(uint index) { return source_words[min(index, job.last_word)]; }

// Four bytes of each row, from byte x.
Column windows(Plane plane, uint x, uint y, uint halve) {
#ifdef UNALIGNED
    Column words = rows_of(plane, y, halve);
    uint first = column_of(plane, x);
    uint last = column_of(plane, x + 3u);
    EACH_ROW(r) {
        // With no shift, both loads give one word.
        uint shift = (words[r] + first) % 4u * 8u;
        words[r] = load_word((words[r] + first) / 4u) >> shift | load_word((words[r] + last) / 4u) << -shift % 32u;
    }
#else
    Column words = band_places(plane, x, y, halve, 4u);
    EACH_ROW(r) words[r] = load_word(words[r]);
#endif
    return words;
}

// The two pairs of chroma bytes from pixel x on, which may be before the plane.
Column chroma_pairs(uint s, uint x, uint y) {
    uint column = uint(int(x) >> 1);  // mutate-ok: in the aligned builds, x is not negative
    if (job.layers[s].plane_count == 2u) return windows(job.layers[s].planes[1], column * 2u, y, 1u);
    Column u = windows(job.layers[s].planes[1], column, y, 1u);
    Column v = windows(job.layers[s].planes[2], column, y, 1u);
    EACH_ROW(r) {  // mutate-ok: where rows share chroma, the odd ones are not used
#ifndef UNALIGNED
        u[r] >>= column % 4u * 8u;
        v[r] >>= column % 4u * 8u;
#endif
        // mutate-ok: the bit above the last mask is shifted out
        u[r] = u[r] & 255u | (v[r] & 255u) << 8 | (u[r] & 0xFF00u) << 8 | (v[r] & 0xFF00u) << 16;
    }
    return u;
}

Block fetch_yuv(uint s, uint x, uint y) {
    Column luma = windows(job.layers[s].planes[0], x, y, 0u);
    Column even = chroma_pairs(s, x, y);
#ifdef UNALIGNED
    Column odd = even;
    if (x % 2u != 0u) odd = chroma_pairs(s, x + 1u, y);  // mutate-ok: x + 2 is in the same pair as x + 1
#endif
    Conversion c = job.layers[s].conversion;
    Block block;
    EACH_ROW(r) EACH_COLUMN(i) {
#ifdef UNALIGNED
        uint pairs = i % 2u == 0u ? even[r] : odd[r];
#elif defined(INTERLEAVED)
        uint pairs = even[r];
#else
        uint pairs = even[r - r % 2u];  // rows that share chroma share its terms
#endif
        ivec3 terms = outer_terms(c, byte_of(pairs, i & 2u), byte_of(pairs, i | 1u));
        block[r][i] = finished(c, terms, byte_of(luma[r], i));
    }
    return block;
}

Block fetch_words(Plane plane, uint x, uint y) {
    Block block;
#ifdef UNALIGNED
    ASSUME((plane.start | plane.pitch) % 4u == 0u);
    Column rows = rows_of(plane, y, 0u);
    EACH_COLUMN(i) {
        uint column = column_of(plane, (x + i) * 4u);
        EACH_ROW(r) block[r][i] = load_word((rows[r] + column) / 4u);
    }
#else
    Column units = band_places(plane, x * 4u, y, 0u, 16u);
    EACH_ROW(r) block[r] = source_units[min(units[r], job.last_word / 4u)];
#endif
    return block;
}

Block fetch(uint s, uint x, uint y) {
    x += job.layers[s].offset_x;
    y += job.layers[s].offset_y;
    if (job.layers[s].plane_count != 1u) return fetch_yuv(s, x, y);
    // mutate-ok: RGB to YUV is never a copy, so `keep` is not read
    return converted(job.layers[s].conversion, fetch_words(job.layers[s].planes[0], x, y));
}
