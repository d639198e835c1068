// The VIC compositor for a job that only moves bytes from planes to the output's, from any place to any place.
//
// An invocation owns 16 bytes of several rows of one plane. Where a slot is at an odd place, a chroma sample of
// the output is the mean of two or four of the slot's. The plane is then composed once for each of those phases.
//
// WHOLE builds it for a job in which each block is within one slot or none, and every row starts on 16 bytes.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include "buffers.glsl"

layout(binding = 0, std140) uniform Job { MoveParameters job; };
layout(local_size_x = VIC_COLUMNS) in;

#ifdef VIC_ROWS
const uint ROWS = VIC_ROWS;
#else
const uint ROWS = VIC_WORD_ROWS;
#endif

#define EACH_ROW(r) [[unroll]] for (uint r = 0u; r < ROWS; ++r)
#define Block uvec4[ROWS]
#define Column uint[ROWS]

// In units of 16 bytes.
Column rows_of(Plane plane, uint y) {
    ASSUME((plane.start | plane.pitch) % 16u == 0u);
    Column rows;
    if (plane.is_tiled != 0u) {
        EACH_ROW(r) rows[r] = tiled_row(plane, y + r * job.row_step) / 16u;
    } else {
        EACH_ROW(r) rows[r] = plane.start / 16u + y * (plane.pitch / 16u) + r * (job.row_step * (plane.pitch / 16u));
    }
    return rows;
}

// A unit that no move covers may have any address, so it is held within the bound range, and never used.
Block load(uint source, Plane plane, Column rows, uint x) {
    uint column = uint(int(column_of(plane, x & ~15u)) >> 4);
    EACH_ROW(r) rows[r] = min(rows[r] + column, job.passes[source].last_word / 4u);
    Block units;
    if (source == 0u) {
        EACH_ROW(r) units[r] = units_0[rows[r]];
    } else if (source == 1u) {
        EACH_ROW(r) units[r] = units_1[rows[r]];
    } else {
        EACH_ROW(r) units[r] = units_2[rows[r]];
    }
    return units;
}

// The bytes of a unit from column x that are at `edge` or after it.
uvec4 bytes_from(uint edge, uint x) {
    uvec4 half_shifts = uvec4(clamp(int(edge - x) * 4 - ivec4(0, 16, 32, 48), 0, 16));
    return uvec4(~0u) << half_shifts << half_shifts;
}

uvec4 bytes_in(Box box, uint x) { return bytes_from(box.left, x) & ~bytes_from(box.right, x); }

bool covers(Box box, uint x, uint y) {
    return x >= box.left && y >= box.top && x + 16u <= box.right && y + (ROWS - 1u) * job.row_step < box.bottom;
}

uvec4 shifted(uvec4 words, uint next, uint shift) {
    return (words >> shift) + uvec4(words.yzw, next) * (0x80000000u >> shift << 1);
}

void paint(uint source, Move move, uint x, uint y, inout Block block) {
    uint from = x + move.offset_x;
    Column rows = rows_of(move.plane, y + move.offset_y);
    Block above = load(source, move.plane, rows, from);
    if (from % 16u != 0u) {
        Block next = load(source, move.plane, rows, from + 16u);
        uint shift = from % 4u * 8u;
        if (from % 16u < 4u) {
            EACH_ROW(r) above[r] = shifted(above[r], next[r].x, shift);
        } else if (from % 16u < 8u) {
            EACH_ROW(r) above[r] = shifted(uvec4(above[r].yzw, next[r].x), next[r].y, shift);
        } else if (from % 16u < 12u) {
            EACH_ROW(r) above[r] = shifted(uvec4(above[r].zw, next[r].xy), next[r].z, shift);
        } else {
            EACH_ROW(r) above[r] = shifted(uvec4(above[r].w, next[r].xyz), next[r].w, shift);
        }
    }
    [[dont_flatten]] if (!covers(move.shown, x, y)) {
        uvec4 columns = bytes_in(move.shown, x);
        EACH_ROW(r) {
            uvec4 mask = has_row(move.shown, y + r * job.row_step) ? columns : uvec4(0u);
            above[r] = above[r] & mask | block[r] & ~mask;
        }
    }
    block = above;
}

#ifdef WHOLE

Block compose(uint source, uint x, uint y) {
    uint first = job.passes[source].first_move;
    uint s = job.move_count;
    bool found = false;
    while (!found && s > 0u) {
        Box shown = job.moves[first + --s].shown;
        found = has_column(shown, x) && has_row(shown, y);
    }
    Block block;
    EACH_ROW(r) block[r] = uvec4(job.passes[source].background);
    if (!found) return block;
    Move move = job.moves[first + s];
    ASSUME((move.shown.left | move.shown.right | move.offset_x) % 16u == 0u && job.passes[source].phase_shift == 0u);
    return load(source, move.plane, rows_of(move.plane, y + move.offset_y), x + move.offset_x);
}

#else

Block compose_phase(uint source, uint first, uint x, uint y) {
    uint showing = 0u;
    for (uint s = job.move_count; s > 0u;) {
        Box shown = job.moves[first + --s].shown;
        if (x + 16u <= shown.left || y + (ROWS - 1u) * job.row_step < shown.top) continue;
        if (x >= shown.right || y >= shown.bottom) continue;
        showing |= 1u << s;
        if (covers(shown, x, y)) break;
    }
    Block block;
    EACH_ROW(r) block[r] = uvec4(job.passes[source].background);
    for (; showing != 0u; showing &= showing - 1u)
        paint(source, job.moves[first + uint(findLSB(showing))], x, y, block);
    return block;
}

Block compose(uint source, uint x, uint y) {
    Pass pass = job.passes[source];
    // `sums` lets its bytes carry into each other, and `odd` has the sums of the odd bytes in lanes of 16 bits.
    Block block, sums, odd;
    uint half_of_count = (1u << pass.phase_shift >> 1) * 0x10001u;
    EACH_ROW(r) {
        sums[r] = uvec4(half_of_count * 0x101u);
        odd[r] = uvec4(half_of_count);
    }
    [[dont_unroll]] for (uint phase = 0u;;) {
        block = compose_phase(source, pass.first_move + phase * job.move_count, x, y);
        if (pass.phase_shift == 0u) break;
        EACH_ROW(r) {
            sums[r] += block[r];
            odd[r] += block[r] >> 8 & 0xFF00FFu;
        }
        if (++phase >> pass.phase_shift == 0u) continue;
        EACH_ROW(r) {
            uvec4 even = sums[r] - odd[r] * 256u;
            block[r] = even >> pass.phase_shift & 0xFF00FFu | odd[r] * (256u >> pass.phase_shift) & 0xFF00FF00u;
        }
        break;
    }
    return block;
}

#endif

void store(Pass pass, uint x, uint y, Block block) {
    Column units = rows_of(pass.plane, y);
    uint column = column_of(pass.plane, x) / 16u;
    if (x >= pass.target.left && x + 16u <= pass.target.right) {
        EACH_ROW(r) if (has_row(pass.target, y + r * job.row_step)) output_units[units[r] + column] = block[r];
        return;
    }
#ifndef WHOLE
    uvec4 masks = bytes_in(pass.target, x);
    EACH_ROW(r) {
        if (!has_row(pass.target, y + r * job.row_step)) continue;
        EACH_COLUMN(i) merge((units[r] + column) * 4u + i, block[r][i], masks[i]);
    }
#endif
}

void main() {
    uint group = gl_WorkGroupID.y;
    uint source = uint(group >= job.passes[1].first_group) + uint(group >= job.passes[2].first_group);
    Pass pass = job.passes[source];
    ASSUME(pass.x % 16u == 0u && pass.phase_shift <= 2u && job.move_count <= 8u && job.row_step - 1u <= 1u);
    // With a step of 2, neighbours take rows in turn, which block-linear order keeps together.
    uint turn = gl_GlobalInvocationID.x & job.row_step - 1u;
    uint index = gl_GlobalInvocationID.x >> job.row_step - 1u;
#ifdef WHOLE
    uint x = pass.x + index * 16u;
    uint y = pass.y + group * (ROWS * job.row_step) + turn;
#else
    // Each 32 invocations are only 128 bytes wide, so that few of them wait for the slower blocks on an edge.
    uint x = pass.x + (gl_GlobalInvocationID.x / 32u * 8u + index % 8u) * 16u;
    uint y = pass.y + (group * 4u + (index / 8u * job.row_step) % 4u) * ROWS + turn;
#endif
    if (x >= pass.target.right || y >= pass.target.bottom) return;
    store(pass, x, y, compose(source, x, y));
}
