// A block of a layer that is not scaled. The part of it that the layer does not cover may have any address, so
// a load is held within the bound range, and its value is never used.

uint load_word(uint source, uint index) {
    return source_word(source, min(index, source == 0u   ? job.last_words_0
                                          : source == 1u ? job.last_words_1
                                                         : job.last_words_2));
}

// Two bytes from each of two planes, as two pairs.
uint paired(uint u, uint v) {
    // mutate-ok: the bit above the last mask is shifted out
    return u & 255u | (v & 255u) << 8 | (u & 0xFF00u) << 8 | (v & 0xFF00u) << 16;
}

#ifdef UNALIGNED

// Four bytes of each row, from byte x.
Column windows(uint s, uint index, uint x, uint y) {
    Plane plane = job.layers[s].planes[index];
    Column words = rows_of(plane, y, min(index, 1u));
    uint first = column_of(plane, x);
    uint last = column_of(plane, x + 3u);
    EACH_ROW(r) {
        uint at = words[r] + first;
        words[r] = funnel(load_word(index, at / 4u), load_word(index, (words[r] + last) / 4u), at % 4u * 8u);
    }
    return words;
}

// For each chroma row, the two pairs of the block's even columns and the two of its odd ones.
void chroma_pairs(uint s, uint x, uint y, out Column even, out Column odd) {
    uint column = uint(int(x) >> 1);  // it may be before the plane
    if (job.layers[s].plane_count == 2u) {
        // Three pairs from an even address are in two words.
        Plane plane = job.layers[s].planes[1];
        ASSUME((plane.start | plane.pitch) % 2u == 0u);
        Column rows = rows_of(plane, y, 1u);
        uint first = column_of(plane, column * 2u);
        uint third = column_of(plane, column * 2u + 4u);
        EACH_ROW(r) {
            uint low = load_word(1u, (rows[r] + first) / 4u);
            uint high = load_word(1u, (rows[r] + third) / 4u);
            uint middle = (low >> 16) + high * 0x10000u;
            bool is_late = ((rows[r] + first) & 2u) != 0u;
            even[r] = is_late ? middle : low;
            odd[r] = x % 2u == 0u ? even[r] : is_late ? high : middle;
        }
    } else {
        Column u = windows(s, 1u, column, y);
        Column v = windows(s, 2u, column, y);
        EACH_ROW(r) {
            even[r] = paired(u[r], v[r]);
            odd[r] = paired(u[r] >> x % 2u * 8u, v[r] >> x % 2u * 8u);
        }
    }
}

uint pairs_of_row(Column pairs, uint y, uint r) {
    if (STEP == 2u) return pairs[r];
    return y % 2u != 0u ? pairs[(r + 1u) / 2u] : pairs[r / 2u];
}

#else

Column windows(uint s, uint index, uint x, uint y) {
    Column words = band_places(job.layers[s].planes[index], x, y, min(index, 1u), 4u);
    EACH_ROW(r) words[r] = load_word(index, words[r]);
    return words;
}

void chroma_pairs(uint s, uint x, uint y, out Column even, out Column odd) {
    if (job.layers[s].plane_count == 2u) {
        even = windows(s, 1u, x, y);
    } else {
        Column u = windows(s, 1u, x / 2u, y);
        Column v = windows(s, 2u, x / 2u, y);
        // mutate-ok: where rows share chroma, the odd ones are not used
        EACH_ROW(r) even[r] = paired(u[r] >> x % 8u * 4u, v[r] >> x % 8u * 4u);
    }
    odd = even;
}

// Rows that share chroma share its terms.
uint pairs_of_row(Column pairs, uint y, uint r) { return pairs[STEP == 2u ? r : r - r % 2u]; }

#endif

Block fetch_yuv(uint s, uint x, uint y) {
    Column luma = windows(s, 0u, x, y);
    Column even, odd;
    chroma_pairs(s, x, y, even, odd);
    Conversion c = job.layers[s].conversion;
    Block block;
    EACH_ROW(r) EACH_COLUMN(i) {
        uint pairs = i % 2u == 0u ? pairs_of_row(even, y, r) : pairs_of_row(odd, y, r);
        ivec3 terms = outer_terms(c, byte_of(pairs, i & 2u), byte_of(pairs, i | 1u));
        block[r][i] = finished(c, terms, byte_of(luma[r], i));
    }
    return block;
}

Block converted(Conversion c, Block block) {
#if defined(UNALIGNED) || !defined(TO_YUV)  // else the words are RGB, and must change
    if (c.is_copy != 0u) {
        EACH_ROW(r) block[r] = block[r] & c.keep | c.fill;
    } else
#endif
    {
        EACH_ROW(r) EACH_COLUMN(i) block[r][i] = converted_word(c, block[r][i]);
    }
    return block;
}

Block fetch_words(uint s, uint x, uint y) {
    Plane plane = job.layers[s].planes[0];
    Block block;
#ifdef UNALIGNED
    ASSUME((plane.start | plane.pitch) % 4u == 0u);
    Column rows = rows_of(plane, y, 0u);
    EACH_COLUMN(i) {
        uint column = column_of(plane, (x + i) * 4u);
        EACH_ROW(r) block[r][i] = load_word(0u, (rows[r] + column) / 4u);
    }
#else
    Column units = band_places(plane, x * 4u, y, 0u, 16u);
    EACH_ROW(r) block[r] = units_0[min(units[r], job.last_words_0 / 4u)];
#endif
    // mutate-ok: RGB to YUV is never a copy, so `keep` is not read
    return converted(job.layers[s].conversion, block);
}

Block fetch(uint s, uint x, uint y) {
    x += job.layers[s].offset_x;
    y += job.layers[s].offset_y;
    if (job.layers[s].plane_count != 1u) return fetch_yuv(s, x, y);
    return fetch_words(s, x, y);
}
