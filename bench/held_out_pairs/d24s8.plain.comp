// Converts a big-endian Xbox 360 D24S8 texel to S8D24, and swaps red and blue of a colour.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
uint swap32(uint v) { uint r = 0u; for (int k = 0; k < 4; k++) r = r * 256u + (v >> (8 * k)) % 256u; return r; }
void main() {
    uint i = gl_GlobalInvocationID.x, z = swap32(src[2u * i]), c = src[2u * i + 1u];
    uint depth = z / 256u, stencil = z % 256u;
    uvec4 p = uvec4(c, c >> 8, c >> 16, c >> 24) & 255u;
    dst[2u * i] = stencil * 0x1000000u + depth;
    dst[2u * i + 1u] = p.b | p.g << 8 | p.r << 16 | p.a << 24;
}
