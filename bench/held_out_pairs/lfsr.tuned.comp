// Steps the NES noise channel's shift register eight times, and gives the parity of the result.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i];
    uint state = bitfieldInsert(bitfieldExtract(w, 8, 7), w ^ w >> 1, 7, 8);
    dst[i] = bitfieldInsert(state, uint(bitCount(state)), 16, 1);
}
