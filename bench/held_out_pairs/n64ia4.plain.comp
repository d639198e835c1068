// Expands four N64 IA4 texels (3 bits of intensity, 1 of alpha) to IA8 pairs.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
uint texel(uint n) {
    uint intensity = n >> 1, alpha = (n & 1u) == 1u ? 255u : 0u;
    return (intensity << 5 | intensity << 2 | intensity >> 1) | alpha << 8;
}
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i];
    for (uint k = 0u; k < 2u; k++) {
        uint byte_ = (w >> (8u * k)) & 255u;
        dst[2u * i + k] = texel(byte_ / 16u) | texel(byte_ % 16u) << 16;
    }
}
