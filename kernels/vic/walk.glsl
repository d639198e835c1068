// What scale.comp and magnify.comp share. An invocation owns 4 columns of several rows, and paints each layer that
// shows there from its first row to its last.
//
// It stores each row at once. A later layer reads back what it does not hide, so a 4:2:0 output has only one.
// SINGLE builds it for one layer, whose parameters a GPU then reads much faster.

#include "buffers.glsl"
#include "taps.glsl"

layout(binding = 0, std140) uniform Job { Parameters job; };
layout(local_size_x = VIC_COLUMNS) in;

#include "colours.glsl"

const uint CHROMA_TAPS = TAPS / 2u + 1u;

#define EACH_TAP(k, count) [[unroll]] for (uint k = 0u; k < count; ++k)

// Neighbouring samples of a plane.
struct Taps {
    int first;
    ivec4 weights;
};

Taps taps_at(Sampling axis, uint at, bool is_chroma) {
    int position = int((is_chroma ? axis.chroma_origin : axis.origin) + at * axis.step);
    ASSUME(axis.taps <= TAPS);
    ivec4 w = weights_at(position, TAPS == 2u && axis.taps != 1u ? 2u : axis.taps);
    if (!is_chroma) return Taps(position >> 16, w);
    bool is_odd = (position & 0x10000) != 0;
    return Taps(position >> 17, is_odd ? ivec4(w.x, w.y + w.z, w.w, 0) : ivec4(w.x + w.y, w.z + w.w, 0, 0));
}

// In words.
uint source_row(uint s, uint index, int y) {
    Sampling axis = job.layers[s].down;
    uint halve = min(index, 1u);
    Plane plane = job.layers[s].planes[index];
    ASSUME((plane.start | plane.pitch) % 4u == 0u);
    return row_of(plane, held_row(job.layers[s].rows[halve],
        uint(clamp(y, axis.first >> halve, axis.last >> halve)))) / 4u;
}

// What an invocation keeps of the output from one row to the next.
struct Pen {
    uint x;
    uint column;  // in plane 0
    uvec4 chroma;  // the weighted words of the last row
};

Pen pen_at(uint x) { return Pen(x, column_of(job.planes[0], job.plane_count == 1u ? x * 4u : x), uvec4(0u)); }

void store_words(Pen pen, uint at, uvec4 words, bool is_whole) {
    if (is_whole) {
        output_units[at / 16u] = words;
    } else {
        EACH_COLUMN(i) if (has_column(job.target, pen.x + i)) output_words[at / 4u + i] = words[i];
    }
}

uvec4 load_words(Pen pen, uint at, bool is_whole) {
    if (is_whole) return output_units[at / 16u];
    uvec4 words = uvec4(0u);
    EACH_COLUMN(i) if (has_column(job.target, pen.x + i)) words[i] = output_words[at / 4u + i];
    return words;
}

void store_yuv(inout Pen pen, uint at, uint y, uvec4 words, bool ends_pair) {
    uint mask = luma_mask(pen.x);
    merge(at / 4u, luma_of(words), mask);
    uvec4 weighted = (words & 0xFF00FFu) * (y % 2u == 0u ? job.chroma_weights.z : job.chroma_weights.w);
    if (ends_pair) {
        uint means = mean_chroma(pen.chroma + weighted);
        if (job.plane_count == 2u) {
            merge((row_of(job.planes[1], y / 2u) + column_of(job.planes[1], pen.x)) / 4u, as_pairs(means), mask);
        } else {
            [[dont_unroll]] for (uint p = 1u; p < 3u; ++p, means >>= 16)
                put(row_of(job.planes[p], y / 2u) + column_of(job.planes[p], pen.x / 2u), means, mask >> 8 & 0xFFFFu);
        }
    }
    pen.chroma = weighted;
}

// `is_first` says that the background is below the layer, and `hides` that it covers the block and replaces it.
void finish_row(uint s, inout Pen pen, uint y, uvec4 above, bool is_first, bool hides, bool ends_pair) {
    uint at = row_of(job.planes[0], y) + pen.column;
    bool is_whole = pen.x >= job.target.left && pen.x + 4u <= job.target.right &&
                    (job.planes[0].start | job.planes[0].pitch) % 16u == 0u;
    [[dont_flatten]] if (!hides) {
        uvec4 below = uvec4(job.background);
        if (!is_first) below = load_words(pen, at, is_whole);
        [[dont_flatten]] if (job.layers[s].blend != 0u) {
            EACH_COLUMN(i) above[i] = blended(s, below[i], above[i]);
        }
        Box shown = job.layers[s].shown;
        EACH_COLUMN(i) if (!has_column(shown, pen.x + i) || !has_row(shown, y)) above[i] = below[i];
    }
    if (job.plane_count == 1u) {
        store_words(pen, at, above, is_whole);
    } else {
        store_yuv(pen, at, y, above, ends_pair);
    }
}

void paint(uint s, Box block, bool is_first, bool hides);

bool hides(uint s, Box block) {
    Box shown = job.layers[s].shown;
    return block.left >= shown.left && block.top >= shown.top && block.right <= shown.right &&
           block.bottom <= shown.bottom && job.layers[s].blend == 0u;
}

void main() {
    ASSUME(job.x % 4u == 0u && job.layer_count - 1u < (job.plane_count == 1u ? 8u : 1u) &&
        job.conversion.is_copy != 0u);
    uint x = job.x + gl_GlobalInvocationID.x * 4u;
    uint y = job.y + gl_WorkGroupID.y * job.rows;
    if (x >= job.target.right) return;
    Box block = Box(x, max(y, job.target.top), x + 4u, min(y + job.rows, job.target.bottom));

#ifdef SINGLE
    paint(0u, block, true, hides(0u, block));
#else
    uint showing = 0u;
    for (uint s = 0u; s < job.layer_count; ++s) {
        Box shown = job.layers[s].shown;
        if (block.right <= shown.left || block.bottom <= shown.top || x >= shown.right || block.top >= shown.bottom)
            continue;
        showing |= 1u << s;
        if (hides(s, block)) break;
    }
    // A layer that does not show paints the background.
    showing = max(showing, 1u);
    [[dont_unroll]] for (uint s = job.layer_count; s-- > 0u;) {
        if ((showing >> s & 1u) != 0u) paint(s, block, s == uint(findMSB(showing)), hides(s, block));
    }
#endif
}
