// Turns half a row of a two-plane console tile into four palette indices, a byte each.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x, row = src[i];
    uint low = row % 16u, high = (row >> 8) % 16u, palette = (row >> 16) % 8u;
    uint result = 0u;
    for (uint x = 0u; x < 4u; x++) {
        uint index = palette * 4u;
        if ((low >> x & 1u) == 1u) index += 1u;
        if ((high >> x & 1u) == 1u) index += 2u;
        result |= index << (8u * x);
    }
    dst[i] = result;
}
