// Looks four PS2 8-bit indices up in CSM1 order: bits 3 and 4 swap. Index 0 gets a mask.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], to = i << 1;
    dst[to] = w ^ ((w ^ w >> 1) & 0x08080808u) * 3u;
    dst[to + 1u] = ((((w & 0x7F7F7F7Fu) + 0x7F7F7F7Fu) | w) >> 7 & 0x01010101u) * 255u;
}
