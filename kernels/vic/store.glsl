// Stores the part of a block that is in the target.

bool is_stored(Pass pass, uint y) {
#ifdef UNALIGNED
    return has_row(pass.target, y);
#else
    ASSUME((pass.target.left | pass.target.right) % 4u == 0u && pass.target.top % (ROWS * STEP) == 0u);
    return y < pass.target.bottom;
#endif
}

#if !defined(TO_YUV) && !defined(UNALIGNED)
void store(Pass pass, uint x, uint y, Block block) {
    Column units = band_places(pass.plane, x * 4u, y, 0u, 16u);
    EACH_ROW(r) if (is_stored(pass, y + r * STEP)) output_units[units[r]] = block[r];
}
#elif !defined(TO_YUV)
void store(Pass pass, uint x, uint y, Block block) {
    Column words = band_places(pass.plane, x * 4u, y, 0u, 4u);
    // mutate-ok: a whole row may also be stored word by word
    bool is_whole = x >= pass.target.left && x + 4u <= pass.target.right;
    EACH_ROW(r) {
        if (!is_stored(pass, y + r)) continue;
        if (is_whole && words[r] % 4u == 0u) {
            output_units[words[r] / 4u] = block[r];
        } else {
            EACH_COLUMN(i) if (has_column(pass.target, x + i)) output_words[words[r] + i] = block[r][i];
        }
    }
}
#else

#ifdef UNALIGNED
// Other invocations may own the rest of the word.
void merge(uint index, uint word, uint mask) {
    if (mask == ~0u) {
        output_words[index] = word;
    } else if (mask != 0u) {
        atomicAnd(output_words[index], ~mask);
        atomicOr(output_words[index], word & mask);
    }
}
#endif

// The bytes of `word` that `mask` selects, from any address.
void put(uint at, uint word, uint mask) {
#ifdef UNALIGNED
    uint shift = at % 4u * 8u;
    merge(at / 4u, word << shift, mask << shift);
    if (shift != 0u) merge(at / 4u + 1u, word >> 32u - shift, mask >> 32u - shift);
#else
    ASSUME(at % 4u == 0u && job.is_planar == 0u);
    output_words[at / 4u] = word;
#endif
}

// The means of two quads: both of the first chroma byte, then both of the second.
uint mean_chroma(uvec4 upper, uvec4 lower) {
    uvec4 columns = (upper & 0xFF00FFu) + (lower & 0xFF00FFu);
    uvec2 means = columns.xz + columns.yw + 0x20002u >> 2 & 0xFF00FFu;
    return means.x + means.y * 256u;
}

void store(Pass pass, uint x, uint y, Block block) {
    Box target = pass.target;
    ASSUME((target.left | target.top | target.right | target.bottom) % 2u == 0u);
#ifdef UNALIGNED
    // mutate-ok: edges are even, and a block has at least one half in the target
    uint mask = (x >= target.left ? 0xFFFFu : 0u) | (x + 2u < target.right ? 0xFFFF0000u : 0u);
    Column u_places = band_places(job.chroma[0], job.is_planar != 0u ? x / 2u : x, y, 1u, 1u);
    Column v_places = band_places(job.chroma[1], x / 2u, y, 1u, 1u);
#else
    uint mask = ~0u;
    Column u_places = band_places(job.chroma[0], x, y, 1u, 1u);
#endif
    Column luma_places = band_places(pass.plane, x, y, 0u, 1u);
    EACH_ROW(r) {
        if (!is_stored(pass, y + r)) continue;
        uvec4 luma = block[r] & 0xFF00u;
        put(luma_places[r], luma.x / 256u + luma.y + (luma.z + luma.w * 256u) * 256u, mask);
        if (r % 2u != 0u) continue;
        uint means = mean_chroma(block[r], block[r | 1u]);
#ifdef UNALIGNED
        if (job.is_planar != 0u) {
            put(u_places[r], means, mask >> 8 & 0xFFFFu);
            put(v_places[r], means >> 16, mask >> 8 & 0xFFFFu);
            continue;
        }
#endif
        uint pairs = means & 0xFF0000FFu | (means & 0xFF00u) << 8 | means >> 8 & 0xFF00u;
        put(u_places[r], pairs, mask);
    }
}
#endif
