// The VIC compositor for slots that are scaled, flipped or bobbed. TAPS is 2, or 4 if a filter is bicubic.
//
// An invocation owns 4 columns of several rows, and walks down a source. It filters each row of the source across
// once, keeps the last TAPS of those sums, and filters them down for each row of the output. Chroma is filtered
// at its own size, since the weights of pixels that share a sample add up.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include "walk.glsl"

// The taps of one column, all within the source: where each is in a row, in words, and the first's bit there.
struct Across {
    uvec4 words;
    uint shift;
    ivec4 weights;
};

Across taps_across(uint s, uint x, bool is_chroma, uint size) {
    Sampling axis = job.layers[s].across;
    Box shown = job.layers[s].shown;
    Taps taps = taps_at(axis, clamp(x, shown.left, shown.right - 1u), is_chroma);
    uint count = is_chroma ? CHROMA_TAPS : TAPS;
    int first = axis.first >> int(is_chroma);
    int last = axis.last >> int(is_chroma);
    // A tap beyond an edge gives its weight to the one on the edge.
    [[dont_flatten]] if (taps.first < first || taps.first + int(count) - 1 > last) {
        EACH_TAP(k, TAPS / 2u) {
            if (taps.first < first)
                taps = Taps(taps.first + 1, ivec4(taps.weights.x + taps.weights.y, taps.weights.zw, 0));
        }
        [[unroll]] for (uint k = count - 1u; k > 0u; --k) {
            if (taps.first + int(k) <= last) continue;
            taps.weights[k - 1u] += taps.weights[k];
            taps.weights[k] = 0;
        }
        taps.first = min(taps.first, last);
    }
    Plane plane = job.layers[s].planes[uint(is_chroma)];
    Across across = Across(uvec4(0u), uint(taps.first) * size % 4u * 8u, taps.weights);
    EACH_TAP(k, count) across.words[k] = column_of(plane, uint(min(taps.first + int(k), last)) * size) / 4u;
    return across;
}

// A sample that has no weight may be any other.
int sum_of_bytes(uint source, uint row, Across across, uint count) {
    uint bytes = funnel(source_word(source, row + across.words.x), source_word(source, row + across.words[count - 1u]),
                        across.shift);
    int sum = 0;
    EACH_TAP(k, count) sum += byte_of(bytes, k) * across.weights[k];
    return sum;
}

ivec2 sum_of_pairs(uint row, Across across) {
    uint high = words_1[row + across.words[CHROMA_TAPS - 1u]];
    uvec2 pairs =
        uvec2((words_1[row + across.words.x] >> across.shift) + high * (across.shift << 12), high >> across.shift);
    ivec2 sums = ivec2(0);
    EACH_TAP(k, CHROMA_TAPS) {
        sums += ivec2(byte_of(pairs[k / 2u], k % 2u * 2u), byte_of(pairs[k / 2u], k % 2u * 2u + 1u)) *
            across.weights[k];
    }
    return sums;
}

ivec4 sum_of_words(uint row, Across across) {
    ivec4 sums = ivec4(0);
    EACH_TAP(k, TAPS) sums += ivec4(unpacked(words_0[row + across.words[k]])) * across.weights[k];
    return sums;
}

ivec4 rounded(ivec4 sums) { return TAPS == 2u ? sums >> 16 : clamp(sums >> 16, 0, 255); }

// Called with a constant `is_yuv`.
void walk(uint s, Box block, bool is_first, bool hides, bool is_yuv) {
    Across across[4], chroma_across[4];
    EACH_COLUMN(i) {
        across[i] = taps_across(s, block.left + i, false, is_yuv ? 1u : 4u);
        if (is_yuv) chroma_across[i] = taps_across(s, block.left + i, true, 4u - job.layers[s].plane_count);
    }
    // By tap: the sums of the four columns' luma and chroma, or of each column's word.
    ivec4 luma[TAPS], first[CHROMA_TAPS], second[CHROMA_TAPS], channels[TAPS][4];
    EACH_TAP(k, TAPS) {
        luma[k] = ivec4(0);
        EACH_COLUMN(i) channels[k][i] = ivec4(0);
    }
    EACH_TAP(k, CHROMA_TAPS) first[k] = second[k] = ivec4(0);
    int next = -4, next_chroma = -4;  // the rows after those

    Pen pen = pen_at(block.left);
    Sampling down = job.layers[s].down;
    Box shown = job.layers[s].shown;
    Conversion c = job.layers[s].conversion;
    [[dont_unroll]] for (uint done = 0u; done < block.bottom - block.top; ++done) {
        uint y = int(down.step) < 0 ? block.bottom - 1u - done : block.top + done;
        uint nearest = clamp(y, shown.top, shown.bottom - 1u);
        Taps taps = taps_at(down, nearest, false);
        [[dont_unroll]] for (next = max(next, taps.first); next < taps.first + int(TAPS); ++next) {
            uint row = source_row(s, 0u, next);
            EACH_TAP(k, TAPS - 1u) {
                luma[k] = luma[k + 1u];
                EACH_COLUMN(i) channels[k][i] = channels[k + 1u][i];
            }
            EACH_COLUMN(i) {
                if (is_yuv) {
                    luma[TAPS - 1u][i] = sum_of_bytes(0u, row, across[i], TAPS);
                } else {
                    channels[TAPS - 1u][i] = sum_of_words(row, across[i]);
                }
            }
        }

        uvec4 above;
        if (is_yuv) {
            Taps chroma = taps_at(down, nearest, true);
            next_chroma = max(next_chroma, chroma.first);
            [[dont_unroll]] for (; next_chroma < chroma.first + int(CHROMA_TAPS); ++next_chroma) {
                EACH_TAP(k, CHROMA_TAPS - 1u) {
                    first[k] = first[k + 1u];
                    second[k] = second[k + 1u];
                }
                uint row = source_row(s, 1u, next_chroma);
                if (job.layers[s].plane_count == 2u) {
                    EACH_COLUMN(i) {
                        ivec2 sums = sum_of_pairs(row, chroma_across[i]);
                        first[CHROMA_TAPS - 1u][i] = sums.x;
                        second[CHROMA_TAPS - 1u][i] = sums.y;
                    }
                } else {
                    uint other_row = source_row(s, 2u, next_chroma);
                    EACH_COLUMN(i) {
                        first[CHROMA_TAPS - 1u][i] = sum_of_bytes(1u, row, chroma_across[i], CHROMA_TAPS);
                        second[CHROMA_TAPS - 1u][i] = sum_of_bytes(2u, other_row, chroma_across[i], CHROMA_TAPS);
                    }
                }
            }
            ivec4 l = ivec4(32768), u = l, v = l;
            EACH_TAP(k, TAPS) l += luma[k] * taps.weights[k];
            EACH_TAP(k, CHROMA_TAPS) {
                u += first[k] * chroma.weights[k];
                v += second[k] * chroma.weights[k];
            }
            l = rounded(l), u = rounded(u), v = rounded(v);
            EACH_COLUMN(i) above[i] = finished(c, outer_terms(c, u[i], v[i]), l[i]);
        } else {
            EACH_COLUMN(i) {
                ivec4 sums = ivec4(32768);
                EACH_TAP(k, TAPS) sums += channels[k][i] * taps.weights[k];
                above[i] = packed(uvec4(rounded(sums)));
            }
            [[dont_flatten]] if (c.is_copy != 0u) {
                above = above & c.keep | c.fill;
            } else {
                EACH_COLUMN(i) above[i] = converted_word(c, above[i]);
            }
        }
        finish_row(s, pen, y, above, is_first, hides, done % 2u != 0u);
    }
}

void paint(uint s, Box block, bool is_first, bool hides) {
    if (job.layers[s].plane_count != 1u) {
        walk(s, block, is_first, hides, true);
    } else {
        walk(s, block, is_first, hides, false);
    }
}
