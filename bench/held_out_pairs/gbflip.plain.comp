// Mirrors the four rows of a 1bpp sprite, and counts its set pixels.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], flipped = 0u, count = 0u;
    for (uint row = 0u; row < 4u; row++)
        for (uint x = 0u; x < 8u; x++)
            if ((w & (1u << (row * 8u + x))) != 0u) { flipped |= 1u << ((3u - row) * 8u + 7u - x); count++; }
    dst[2u * i] = flipped;
    dst[2u * i + 1u] = count;
}
