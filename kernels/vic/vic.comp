// The tuned VIC compositor. docs/internals/vic.md has the invariants and the identities that it rests on.
//
// An invocation owns a block of the output, and holds each of its pixels as a word in the output's order. It
// walks the layers from the last until one hides the rest, paints those that show, and stores the block.
//
// Defines choose among five builds:
// - UNALIGNED adds edges within a block, loads and stores at any byte, scaling, blending and the output matrix.
// - TO_YUV stores 4:2:0 planes. Without it, the words themselves are stored.
// - INTERLEAVED, with neither of those, gives a block every other row. Block-linear order keeps 16 bytes of two
//   rows together, and neighbours then store those at once.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include <whittle/assume.glsl>

#include "../common/block_linear.glsl"
#include "parameters.glsl"

layout(binding = 0, std140) uniform Job { Parameters job; };
layout(binding = 1, std430) readonly buffer SourceWords { uint source_words[]; };
layout(binding = 1, std430) readonly buffer SourceUnits { uvec4 source_units[]; };
layout(binding = 2, std430) buffer OutputWords { uint output_words[]; };
layout(binding = 2, std430) writeonly buffer OutputUnits { uvec4 output_units[]; };

#ifdef INTERLEAVED
const uint STEP = 2u;
#else
const uint STEP = 1u;
#endif
#if defined(UNALIGNED) || defined(TO_YUV)
const uint ROWS = VIC_FEW_ROWS;
#else
const uint ROWS = VIC_ROWS;
#endif

layout(local_size_x = STEP, local_size_y = VIC_COLUMNS, local_size_z = VIC_BANDS) in;

#define EACH_ROW(r) [[unroll]] for (uint r = 0u; r < ROWS; ++r)
#define EACH_COLUMN(i) [[unroll]] for (uint i = 0u; i < 4u; ++i)
#define Block uvec4[ROWS]
#define Column uint[ROWS]  // a word for each row

#include "planes.glsl"

#include "colours.glsl"
#include "fetch.glsl"
#include "store.glsl"

#ifdef UNALIGNED
#include "scale.glsl"

void paint(uint s, uint x, uint y, inout Block block) {
    Block above;
    if (job.layers[s].is_scaled != 0u) {
        above = converted(job.layers[s].conversion, scaled(s, x, y));
    } else {
        above = fetch(s, x, y);
    }
    if (job.layers[s].blend != 0u) {
        EACH_ROW(r) EACH_COLUMN(i) above[r][i] = blended(s, block[r][i], above[r][i]);
    }
    Box shown = job.layers[s].shown;
    EACH_ROW(r) EACH_COLUMN(i) {
        if (has_column(shown, x + i) && has_row(shown, y + r)) block[r][i] = above[r][i];
    }
}

void compose(Pass pass, uint x, uint y, inout Block block) {
    uint last_x = x + 3u;  // mutate-ok: painting a layer that does not show only costs time
    uint last_y = y + ROWS - 1u;  // mutate-ok: painting a layer that does not show only costs time
    uint showing = 0u;
    for (uint s = pass.end_layer; s > pass.first_layer;) {
        Box shown = job.layers[--s].shown;
        // mutate-ok: painting a layer that does not show only costs time
        if (last_x < shown.left || last_y < shown.top) continue;
        // mutate-ok: painting a layer that does not show only costs time
        if (x >= shown.right || y >= shown.bottom) continue;
        showing |= 1u << s;
        // mutate-ok: painting a layer that does not show only costs time
        bool covers = x >= shown.left && y >= shown.top && last_x < shown.right && last_y < shown.bottom;
        if (covers && job.layers[s].blend == 0u) break;
    }
    for (; showing != 0u; showing &= showing - 1u) paint(uint(findLSB(showing)), x, y, block);
    // mutate-ok: it is no copy, so `keep` is not read
    if (job.conversion.is_copy == 0u) block = converted(job.conversion, block);
}
#else
void compose(Pass pass, uint x, uint y, inout Block block) {
    uint s = pass.end_layer;
    bool found = false;
    while (!found && s > pass.first_layer) {
        Box shown = job.layers[--s].shown;
        ASSUME((shown.left | shown.right) % 4u == 0u && shown.top % (ROWS * STEP) == 0u);
        ASSUME(shown.bottom % (ROWS * STEP) == 0u || shown.bottom == pass.target.bottom);
        found = has_column(shown, x) && has_row(shown, y);
    }
    if (found) {
        ASSUME(job.layers[s].is_scaled == 0u && job.layers[s].blend == 0u && job.conversion.is_copy != 0u);
        ASSUME(job.layers[s].offset_x % 4u == 0u && job.layers[s].offset_y % (ROWS * STEP) == 0u);
        block = fetch(s, x, y);
    }
}
#endif

void main() {
    uint group = gl_WorkGroupID.y;
#ifdef TO_YUV
    Pass pass = job.passes[0];
#else
    Pass pass = job.passes[uint(group >= job.passes[1].first_group) + uint(group >= job.passes[2].first_group)];
#endif
    ASSUME(pass.x % 4u == 0u && pass.y % (ROWS * STEP) == 0u && pass.end_layer <= 24u);
    uint x = pass.x + (gl_WorkGroupID.x * VIC_COLUMNS + gl_LocalInvocationID.y) * 4u;
    uint y = pass.y + (group * VIC_BANDS + gl_LocalInvocationID.z) * (ROWS * STEP) + gl_LocalInvocationID.x;
    if (x >= pass.target.right || y >= pass.target.bottom) return;  // mutate-ok: the store tests again

    Block block;
    EACH_ROW(r) block[r] = uvec4(pass.background);
    compose(pass, x, y, block);
    store(pass, x, y, block);
}
