// Decodes one texel of a BC4 block in its eight-value mode.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x, at = i >> 4 << 1, low = src[at], high = src[at + 1u];
    uint first = low & 0xFFu, last = bitfieldExtract(low, 8, 8);
    uint indices = (i & 8u) == 0u ? (low >> 16) | (high << 16) : high >> 8;
    uint index = bitfieldExtract(indices, int((i & 7u) * 3u), 3);
    uint weight = bitfieldExtract(0x65432170u, int(index << 2), 4);
    dst[i] = (first * 7u + weight * (last - first) + 3u) * 9363u >> 16;
}
