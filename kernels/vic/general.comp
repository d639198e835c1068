// The VIC compositor for every job: all formats, fields, keys, clear rectangles, blend factors and transposition.
//
// An invocation composes four by two pixels, one at a time and in 32-bit levels. It then gathers the bits of each
// plane's row into words, so that only a word that it shares takes atomics.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include "buffers.glsl"
#include "taps.glsl"

layout(binding = 0, std140) uniform Job { GeneralParameters job; };
layout(local_size_x = VIC_COLUMNS) in;

int read_channel(uint s, uint c, uvec2 at) {
    Channel channel = job.layers[s].channels[c];
    uint y = at.y >> channel.shift_y;
    uint field = uint(y % 2u == channel.previous_parity);
    Plane plane = job.layers[s].channels[c].planes[field];
    uint source = channel.buffers >> field * 8u & 255u;
    uint first = row_of(plane, held_row(channel.rows, y)) + column_of(plane, (at.x >> channel.shift_x) * channel.size) +
                 channel.bit / 8u;
    uint bits = source_word(source, first / 4u) >> first % 4u * 8u;
    if (first % 4u == 3u && channel.mask << channel.bit % 8u > 255u) bits |= source_word(source, first / 4u + 1u) << 8;
    return int((bits >> channel.bit % 8u & channel.mask) * channel.scale >> 16);
}

int sample_channel(uint s, uint c, uvec2 at) {
    if (job.layers[s].channels[c].mask == 0u) return int(job.layers[s].channels[c].scale);
    Sampling across = job.layers[s].across;
    Sampling down = job.layers[s].down;
    uvec2 origin = c == 1u || c == 2u ? uvec2(across.chroma_origin, down.chroma_origin) :
        uvec2(across.origin, down.origin);
    ivec2 position = ivec2(origin + at * uvec2(across.step, down.step));
    ivec4 columns = weights_at(position.x, across.taps);
    ivec4 rows = weights_at(position.y, down.taps);
    int sum = 32768;
    [[dont_unroll]] for (int j = 0; j < int(down.taps); ++j, rows = rows.yzwx) {
        ivec4 weights = columns * rows.x;
        [[dont_unroll]] for (int i = 0; i < int(across.taps); ++i, weights = weights.yzwx) {
            uvec2 tap = uvec2(clamp((position >> 16) + ivec2(i, j), ivec2(across.first, down.first),
                ivec2(across.last, down.last)));
            sum += read_channel(s, c, job.is_transposed != 0u ? tap.yx : tap) * weights.x;
        }
    }
    return clamp(sum >> 16, 0, (1 << job.layers[s].colours.depth) - 1);
}

// Three products of 10 and 20 bits fit in 32.
int level_of(ivec4 row, uint shift, ivec3 levels, uint depth) {
    levels <<= 10u - depth;
    return (row.x * levels.x + row.y * levels.y + row.z * levels.z >> shift) + row.w >> 8;
}

ivec3 transformed(Transform t, ivec3 levels) {
    ivec3 made;
    [[unroll]] for (uint c = 0u; c < 3u; ++c) made[c] = level_of(t.rows[c], t.shift, levels, t.depth);
    return min(max(made, t.low), t.high) >> 10u - job.colours.depth;
}

int full() { return (1 << job.colours.depth) - 1; }

// min((sum + full / 2) / full, full)
ivec4 divided(ivec4 sums) {
    ivec4 rounded = min(sums, full() * full()) + (full() + 1 >> 1);
    return rounded + (rounded >> job.colours.depth) >> job.colours.depth;
}

ivec4 blend(uint s, ivec4 below, ivec4 above) {
    ivec2 products = divided(ivec4(above.a, below.a, 0, 0) * job.layers[s].k1).xy;
    ivec4 factors =
        job.layers[s].constants + job.layers[s].by_source * products.x + job.layers[s].by_below * products.y;
    int alpha = job.layers[s].shares_product != 0u ? products.x * full() : above.a * factors.z;
    return divided(ivec4(above.rgb * factors.x, alpha) + below * factors.yyyw);
}

bool is_shown(uint s, uvec2 at) {
    bool is_in = has_column(job.layers[s].shown, at.x) && has_row(job.layers[s].shown, at.y);
    for (uint rects = job.layers[s].clear_mask; is_in && rects != 0u; rects &= rects - 1u) {
        Box clear = job.clear_rects[findLSB(rects)];
        is_in = !has_column(clear, at.x) || !has_row(clear, at.y);
    }
    return is_in;
}

ivec4 compose(uvec2 at) {
    ivec4 pixel = job.background;
    int given_alpha = pixel.a;
    [[dont_unroll]] for (uint s = 0u; s < job.layer_count; ++s) {
        if (!is_shown(s, at)) continue;
        ivec4 above = ivec4(0);
        [[dont_unroll]] for (uint c = 0u; c < 4u; ++c) above = ivec4(above.yzw, sample_channel(s, c, at));
        uint depth = job.layers[s].colours.depth;
        int luma = clamp(level_of(job.layers[s].key_row, job.layers[s].key_shift, above.rgb, depth), 0, 1023);
        if (luma >= job.layers[s].key_low && luma <= job.layers[s].key_high) continue;
        int alpha = (depth == 8u ? above.a << 2 | above.a >> 6 : above.a) >> 10u - job.colours.depth;
        if (job.layers[s].gives_alpha != 0u) given_alpha = alpha;
        if (job.layers[s].alpha >= 0) alpha = job.layers[s].alpha;
        pixel = blend(s, pixel, ivec4(transformed(job.layers[s].colours, above.rgb), alpha));
    }
    if (job.takes_given_alpha != 0u) pixel.a = given_alpha;
    return ivec4(transformed(job.colours, pixel.rgb), job.alpha >= 0 ? job.alpha : pixel.a);
}

// A channel of the upper four pixels, with that of the lower four in its high halves.
#define Levels uvec4

void store_row(uint plane, uint x, uint y, Levels levels[4]) {
    uvec4 words = uvec4(0u);
    uvec4 masks = uvec4(0u);
    [[unroll]] for (uint c = 0u; c < 4u; ++c) {
        Channel channel = job.channels[c];
        if (channel.mask == 0u || channel.buffers != plane) continue;
        uvec2 weights = channel.shift_y != 0u ? job.chroma_weights.zw : y % 2u == 0u ? uvec2(2u, 0u) : uvec2(0u, 2u);
        uvec4 sums = (levels[c] & 0xFFFFu) * weights.x + (levels[c] >> 16) * weights.y;
        sums = channel.shift_x != 0u ? sums.xxzz * job.chroma_weights.x + sums.yyww * job.chroma_weights.y : sums * 2u;
        EACH_COLUMN(i) {
            uint bit = (i >> channel.shift_x) * channel.size * 8u;
            uint mask = has_column(job.target, x + i) ? channel.mask << bit % 32u : 0u;
            uvec4 is_here = uvec4(equal(uvec4(bit / 32u), uvec4(0u, 1u, 2u, 3u)));
            words |= is_here * (sums[i] + 2u >> 2u + channel.scale << channel.bit + bit % 32u);
            masks |= is_here * mask;
        }
    }
    Channel first = job.channels[plane];
    uint at =
        row_of(first.planes[0], y >> first.shift_y) + column_of(first.planes[0], (x >> first.shift_x) * first.size);
    [[dont_unroll]] for (; masks != uvec4(0u); at += 4u, words = words.yzwx, masks = uvec4(masks.yzw, 0u))
        put(at, words.x, masks.x);
}

void main() {
    uint x = job.x + gl_GlobalInvocationID.x * 4u;
    uint y = job.y + gl_WorkGroupID.y * 2u;
    if (x >= job.target.right) return;
    Levels levels[4];
    [[unroll]] for (uint c = 0u; c < 4u; ++c) levels[c] = uvec4(0u);
    [[dont_unroll]] for (uint i = 0u; i < 8u; ++i) {
        uvec4 pixel = uvec4(compose(clamp(uvec2(x + i % 4u, y + i / 4u), uvec2(job.target.left, job.target.top),
                                          uvec2(job.target.right, job.target.bottom) - 1u)));
        [[unroll]] for (uint c = 0u; c < 4u; ++c) levels[c] = uvec4(levels[c].yzw, levels[c].x >> 16 | pixel[c] << 16);
    }
    [[dont_unroll]] for (uint i = 0u; i < job.plane_count * 2u; ++i) {
        uint row = y + i % 2u;
        bool is_stored_already = job.channels[i / 2u].shift_y != 0u && row % 2u != 0u && row > job.target.top;
        if (has_row(job.target, row) && !is_stored_already) store_row(i / 2u, x, row, levels);
    }
}
