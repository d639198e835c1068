// Converts a big-endian Xbox 360 D24S8 texel to S8D24, and swaps red and blue of a colour.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
uint swap(uint v) { return bitfieldInsert(bitfieldInsert(v, v >> 16, 0, 8), v, 16, 8); }
void main() {
    uint at = gl_GlobalInvocationID.x << 1, next = at + 1u, z = src[at], c = src[next];
    dst[at] = swap(z);
    dst[next] = swap(c);
}
