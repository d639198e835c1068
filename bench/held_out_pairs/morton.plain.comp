// Untwiddles a Dreamcast texture of 256x256 words.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, x = i % 256u, y = i / 256u % 256u, at = 0u;
    for (uint b = 0u; b < 8u; b++) { at |= ((y >> b) & 1u) << (2u * b); at |= ((x >> b) & 1u) << (2u * b + 1u); }
    dst[i] = src[at];
}
