// The VIC compositor for slots that are not scaled. docs/internals/vic.md has the invariants and the identities
// that it rests on.
//
// An invocation owns a block of the output, and holds each of its pixels as a word in the output's order. It
// walks the layers from the front until one hides the rest, paints those that show, and stores the block.
//
// Defines choose among the builds:
// - UNALIGNED adds edges within a block, and loads and stores at any byte.
// - BLENDS, with that, adds blending and the output matrix.
// - TO_YUV stores 4:2:0 planes. Without it, the words themselves are stored.
// - INTERLEAVED, without that, gives a block every other row. Block-linear order keeps 16 bytes of two rows
//   together, and neighbours then store those at once.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include "buffers.glsl"

layout(binding = 0, std140) uniform Job { Parameters job; };

#ifdef INTERLEAVED
const uint STEP = 2u;
#else
const uint STEP = 1u;
#endif
#if defined(VIC_ROWS)
const uint ROWS = VIC_ROWS;
#elif defined(UNALIGNED) || defined(TO_YUV)
const uint ROWS = VIC_FEW_ROWS;
#else
const uint ROWS = VIC_WORD_ROWS;
#endif

layout(local_size_x = STEP, local_size_y = VIC_COLUMNS) in;

#define EACH_ROW(r) [[unroll]] for (uint r = 0u; r < ROWS; ++r)
#define Block uvec4[ROWS]
#define Column uint[ROWS]  // a word for each row

#include "planes.glsl"

#include "colours.glsl"
#include "fetch.glsl"
#include "store.glsl"

#ifdef UNALIGNED

bool covers(Box shown, uint x, uint y) {
    return x >= shown.left && y >= shown.top && x + 3u < shown.right && y + (ROWS - 1u) * STEP < shown.bottom;
}

void paint(uint s, uint x, uint y, inout Block block) {
    Block above = fetch(s, x, y);
#ifdef BLENDS
    if (job.layers[s].blend != 0u) {
        EACH_ROW(r) EACH_COLUMN(i) above[r][i] = blended(s, block[r][i], above[r][i]);
    }
#endif
    Box shown = job.layers[s].shown;
    EACH_ROW(r) EACH_COLUMN(i) {
        if (has_column(shown, x + i) && has_row(shown, y + r * STEP)) block[r][i] = above[r][i];
    }
}

void compose(uint x, uint y, inout Block block) {
#ifndef BLENDS
    // Most blocks are within the front layer, and a GPU reads its parameters faster at a constant index.
    // mutate-ok: the loops below give the same
    if (job.layer_count != 0u && covers(job.layers[0].shown, x, y)) {
        block = fetch(0u, x, y);
        return;
    }
#endif
    uint last_x = x + 3u;  // mutate-ok: painting a layer that does not show only costs time
    uint last_y = y + (ROWS - 1u) * STEP;  // mutate-ok: painting a layer that does not show only costs time
    uint showing = 0u;
    for (uint s = 0u; s < job.layer_count; ++s) {
        Box shown = job.layers[s].shown;
        // mutate-ok: painting a layer that does not show only costs time
        if (last_x < shown.left || last_y < shown.top) continue;
        // mutate-ok: painting a layer that does not show only costs time
        if (x >= shown.right || y >= shown.bottom) continue;
        showing |= 1u << s;
        if (covers(shown, x, y) && job.layers[s].blend == 0u) break;
    }
    for (; showing != 0u; showing -= 1u << findMSB(showing)) paint(uint(findMSB(showing)), x, y, block);
#ifdef BLENDS
    // mutate-ok: it is no copy, so `keep` is not read
    if (job.conversion.is_copy == 0u) block = converted(job.conversion, block);
#endif
}
#else
void compose(uint x, uint y, inout Block block) {
    uint s = ~0u;
    bool found = false;
    while (!found && s + 1u < job.layer_count) {
        Box shown = job.layers[++s].shown;
        ASSUME((shown.left | shown.right) % 4u == 0u && shown.top % (ROWS * STEP) == 0u);
        ASSUME(shown.bottom % (ROWS * STEP) == 0u || shown.bottom == job.target.bottom);
        found = has_column(shown, x) && has_row(shown, y);
    }
    if (found) {
        ASSUME(job.layers[s].blend == 0u && job.conversion.is_copy != 0u);
        ASSUME(job.layers[s].offset_x % 4u == 0u && job.layers[s].offset_y % (ROWS * STEP) == 0u);
        block = fetch(s, x, y);
    }
}
#endif

void main() {
    ASSUME(job.x % 4u == 0u && job.y % (ROWS * STEP) == 0u && job.layer_count <= 8u);
    uint x = job.x + (gl_WorkGroupID.x * VIC_COLUMNS + gl_LocalInvocationID.y) * 4u;
    uint y = job.y + gl_WorkGroupID.y * (ROWS * STEP) + gl_LocalInvocationID.x;
    if (x >= job.target.right || y >= job.target.bottom) return;  // mutate-ok: the store tests again

    Block block;
    EACH_ROW(r) block[r] = uvec4(job.background);
    compose(x, y, block);
    store(x, y, block);
}
