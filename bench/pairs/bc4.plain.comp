// Decodes one texel of a BC4 block in its eight-value mode.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x, block = i / 16u, texel = i % 16u;
    uint low = src[2u * block], high = src[2u * block + 1u];
    uint first = low & 0xFFu, last = (low >> 8) & 0xFFu;
    uint palette[8];
    palette[0] = first;
    palette[1] = last;
    for (uint k = 1u; k < 7u; k++) palette[k + 1u] = ((7u - k) * first + k * last + 3u) / 7u;
    uint indices = texel < 8u ? (low >> 16) | (high << 16) : high >> 8;
    dst[i] = palette[(indices >> (texel % 8u * 3u)) % 8u];
}
