// Widens four packed 24-bit pixels to RGBA8.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    const uint OPAQUE = 0xFF000000u;
    uint i = gl_GlobalInvocationID.x, from = i * 3u, to = i << 2;
    uint a = src[from], b = src[from + 1u], c = src[from + 2u];
    dst[to] = a | OPAQUE;
    dst[to + 1u] = a >> 24 | b << 8 | OPAQUE;
    dst[to + 2u] = b >> 16 | c << 16 | OPAQUE;
    dst[to + 3u] = c >> 8 | OPAQUE;
}
