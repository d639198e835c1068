// Expands four N64 IA4 texels (3 bits of intensity, 1 of alpha) to IA8 pairs.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
uint two(uint b) {
    uint n = b * 0x100001u >> 4;
    return ((n & 0xE000Eu) * 73u >> 2 & 0xFF00FFu) | (n & 0x10001u) * 0xFF00u;
}
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], to = i << 1;
    dst[to] = two(w & 255u);
    dst[to + 1u] = two(bitfieldExtract(w, 8, 8));
}
