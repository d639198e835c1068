// Untwiddles a Dreamcast texture of 256x256 words.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, v = bitfieldInsert(bitfieldExtract(i, 8, 8), i, 16, 8);
    v = (v | v << 4) & 0x0F0F0F0Fu; v = (v | v << 2) & 0x33333333u; v = (v | v << 1) & 0x55555555u;
    dst[i] = src[(v | v >> 15) & 0xFFFFu];
}
