// Stores the part of a block that is in the target.

bool is_stored(uint y) {
#ifdef UNALIGNED
    return has_row(job.target, y);
#else
    ASSUME((job.target.left | job.target.right) % 4u == 0u && job.target.top % (ROWS * STEP) == 0u);
    return y < job.target.bottom;
#endif
}

#ifndef TO_YUV
void store(uint x, uint y, Block block) {
#ifdef UNALIGNED
    if (x < job.target.left || x + 4u > job.target.right || (job.planes[0].start | job.planes[0].pitch) % 16u != 0u) {
        Column words = band_places(job.planes[0], x * 4u, y, 0u, 4u);
        EACH_ROW(r) EACH_COLUMN(i) {
            if (is_stored(y + r * STEP) && has_column(job.target, x + i)) output_words[words[r] + i] = block[r][i];
        }
        return;
    }
#endif
    Column units = band_places(job.planes[0], x * 4u, y, 0u, 16u);
    EACH_ROW(r) if (is_stored(y + r * STEP)) output_units[units[r]] = block[r];
}
#else

void store_bytes(uint at, uint word, uint mask) {
#ifdef UNALIGNED
    put(at, word, mask);
#else
    ASSUME(at % 4u == 0u && job.plane_count == 2u);
    output_words[at / 4u] = word;
#endif
}

void store(uint x, uint y, Block block) {
    ASSUME((job.target.left | job.target.top | job.target.right | job.target.bottom) % 2u == 0u);
    uint mask = luma_mask(x);
#ifdef UNALIGNED
    bool is_planar = job.plane_count == 3u;
#else
    bool is_planar = false;
#endif
    Column luma_places = band_places(job.planes[0], x, y, 0u, 1u);
    Column u_places = band_places(job.planes[1], is_planar ? x / 2u : x, y, 1u, 1u);
    Column v_places = band_places(job.planes[2], x / 2u, y, 1u, 1u);
    EACH_ROW(r) {
        if (!is_stored(y + r)) continue;
        store_bytes(luma_places[r], luma_of(block[r]), mask);
        if (r % 2u != 0u) continue;
        uint means = mean_chroma((block[r] & 0xFF00FFu) * job.chroma_weights.z +
                                 (block[r | 1u] & 0xFF00FFu) * job.chroma_weights.w);
        if (is_planar) {
            store_bytes(u_places[r], means, mask >> 8 & 0xFFFFu);
            store_bytes(v_places[r], means >> 16, mask >> 8 & 0xFFFFu);
        } else {
            store_bytes(u_places[r], as_pairs(means), mask);
        }
    }
}
#endif
