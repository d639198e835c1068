// Looks four PS2 8-bit indices up in CSM1 order: bits 3 and 4 swap. Index 0 gets a mask.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
uint csm1(uint index) {
    uint block = index % 32u;
    if (block >= 8u && block < 16u) return index + 8u;
    if (block >= 16u && block < 24u) return index - 8u;
    return index;
}
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], indices = 0u, mask = 0u;
    for (uint k = 0u; k < 4u; k++) {
        uint index = (w >> (8u * k)) & 255u;
        indices |= csm1(index) << (8u * k);
        if (index != 0u) mask |= 255u << (8u * k);
    }
    dst[2u * i] = indices;
    dst[2u * i + 1u] = mask;
}
