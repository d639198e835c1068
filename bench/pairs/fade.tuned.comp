// Scales a premultiplied RGBA8 pixel by an 8-bit coverage, rounding to nearest.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// (x + 127) / 255 is (t + (t >> 8)) >> 8 with t = x + 128, for x up to 255 * 255.
void main() {
    const uint EVEN = 0x00FF00FFu, HALF = 0x00800080u;
    uint i = gl_GlobalInvocationID.x, at = i << 1, c = src[at], coverage = src[at + 1u] >> 24;
    uint rb = (c & EVEN) * coverage + HALF, ga = (c >> 8 & EVEN) * coverage + HALF;
    dst[i] = (rb + (rb >> 8 & EVEN) >> 8 & EVEN) | (ga + (ga >> 8 & EVEN) & ~EVEN);
}
