// Mirrors the four rows of a 1bpp sprite, and counts its set pixels.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], to = i << 1;
    dst[to] = bitfieldReverse(w);
    dst[to + 1u] = uint(bitCount(w));
}
