// PlayStation semi-transparency, B/2 + F/2, on two 1555 pixels.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
uint blend(uint back, uint front) {
    uint result = front & 0x8000u;
    for (uint c = 0u; c < 15u; c += 5u) result |= (((back >> c) & 31u) + ((front >> c) & 31u)) / 2u << c;
    return result;
}
void main() {
    uint i = gl_GlobalInvocationID.x, b = src[2u * i], f = src[2u * i + 1u];
    dst[i] = blend(b & 0xFFFFu, f & 0xFFFFu) | blend(b >> 16, f >> 16) << 16;
}
