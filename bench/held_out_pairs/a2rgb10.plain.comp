// Unpacks a signed 10-10-10-2 vertex normal to 16-bit integers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
int signed_field(uint w, uint first, uint bits) {
    int v = int((w >> first) & ((1u << bits) - 1u));
    if (v >= (1 << (bits - 1u))) v -= 1 << bits;
    return v;
}
uint two(int low, int high) { return (uint(low) & 0xFFFFu) | (uint(high) & 0xFFFFu) << 16; }
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i];
    dst[2u * i] = two(signed_field(w, 0u, 10u), signed_field(w, 10u, 10u));
    dst[2u * i + 1u] = two(signed_field(w, 20u, 10u), signed_field(w, 30u, 2u));
}
