// Turns half a row of a two-plane console tile into four palette indices, a byte each.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x, row = src[i];
    uint low = (row & 15u) * 0x204081u & 0x01010101u;
    uint high = bitfieldExtract(row, 8, 4) * 0x408102u & 0x02020202u;
    dst[i] = low | high | bitfieldExtract(row, 16, 3) * 0x04040404u;
}
