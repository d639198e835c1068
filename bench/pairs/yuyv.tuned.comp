// Converts a YUYV pair of limited-range video to two RGBA8 pixels.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

uint pack(ivec3 sum) {
    uvec3 c = uvec3(clamp(sum, 0, 65535));
    return c.r >> 8 | (c.g & 0xFF00u) | (c.b & 0xFF00u) << 8 | 0xFF000000u;
}

void main() {
    const int BIAS = 128 - 298 * 16;
    uint i = gl_GlobalInvocationID.x, w = src[i], at = i << 1;
    int u = int(bitfieldExtract(w, 8, 8)), v = int(w >> 24);
    ivec3 chroma = ivec3(409 * v, -100 * u - 208 * v, 516 * u) + (BIAS + ivec3(-409, 308, -516) * 128);
    dst[at] = pack(chroma + 298 * int(w & 0xFFu));
    dst[at + 1u] = pack(chroma + 298 * int(bitfieldExtract(w, 16, 8)));
}
