// The buffers of every VIC shader, and where a plane's bytes are. An address is the sum of a row's part and a
// column's. The three source buffers may be one.

#include <whittle/assume.glsl>

#include "../common/block_linear.glsl"
#include "parameters.glsl"

layout(binding = 1, std430) readonly buffer Words0 { uint words_0[]; };
layout(binding = 3, std430) readonly buffer Words1 { uint words_1[]; };
layout(binding = 4, std430) readonly buffer Words2 { uint words_2[]; };
layout(binding = 1, std430) readonly buffer Units0 { uvec4 units_0[]; };
layout(binding = 3, std430) readonly buffer Units1 { uvec4 units_1[]; };
layout(binding = 4, std430) readonly buffer Units2 { uvec4 units_2[]; };
layout(binding = 2, std430) buffer OutputWords { uint output_words[]; };
layout(binding = 2, std430) buffer OutputUnits { uvec4 output_units[]; };

#define EACH_COLUMN(i) [[unroll]] for (uint i = 0u; i < 4u; ++i)

uint source_word(uint source, uint index) {
    if (source == 0u) return words_0[index];
    if (source == 1u) return words_1[index];
    return words_2[index];
}

bool has_column(Box box, uint x) { return x >= box.left && x < box.right; }
bool has_row(Box box, uint y) { return y >= box.top && y < box.bottom; }

uint column_of(Plane plane, uint x) {
    ASSUME(plane.gob_shift <= 5u);
    return plane.is_tiled != 0u ? block_linear_column(x / 16u, plane.gob_shift) * 16u + x % 16u : x;
}

uint tiled_row(Plane plane, uint y) {
    ASSUME(plane.gob_shift <= 5u && plane.pitch % 64u == 0u);
    return plane.start + block_linear_row(y, plane.gob_shift, plane.pitch / 16u) * 16u;
}

uint row_of(Plane plane, uint y) {
    [[dont_flatten]] if (plane.is_tiled != 0u) return tiled_row(plane, y);
    return plane.start + y * plane.pitch;
}

uint held_row(Rows rows, uint y) { return min(y >> rows.shift & rows.keep | rows.set, rows.last); }

// The word that starts `shift` bits into `low`. With no shift, the two words must be the same.
uint funnel(uint low, uint high, uint shift) { return low >> shift | high << -shift % 32u; }

// Other invocations may own the rest of the word.
void merge(uint index, uint word, uint mask) {
    if (mask == ~0u) {
        output_words[index] = word;
    } else if (mask != 0u) {
        atomicAnd(output_words[index], ~mask);
        atomicOr(output_words[index], word & mask);
    }
}

// The bits of `word` that `mask` selects, from any address.
void put(uint at, uint word, uint mask) {
    uint shift = at % 4u * 8u;
    merge(at / 4u, word << shift, mask << shift);
    if (shift != 0u) merge(at / 4u + 1u, word >> 32u - shift, mask >> 32u - shift);
}
