// Expands two RGB565 pixels to RGBA8, rounding to nearest.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

uint load_half(uint at) { return (src[at / 2u] >> (at % 2u * 16u)) & 0xFFFFu; }

uint expand(uint value, uint top) { return (value * 255u + top / 2u) / top; }

void main() {
    ASSUME(gl_GlobalInvocationID.x < 0x10000000u);
    uint first = gl_GlobalInvocationID.x * 2u;
    uint pixels[2];
    for (uint k = 0u; k < 2u; k++) pixels[k] = load_half(first + k);
    for (uint k = 0u; k < 2u; k++) {
        uint r = pixels[k] / 2048u, g = pixels[k] / 32u % 64u, b = pixels[k] % 32u;
        dst[first + k] = expand(r, 31u) | expand(g, 63u) << 8 | expand(b, 31u) << 16 | 0xFF000000u;
    }
}
