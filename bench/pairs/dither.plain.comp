// Reduces a grey level to 5 bits with a signed 4x4 ordered dither, on a 512-pixel-wide screen.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

const int OFFSET[4][4] = int[][](int[](-4, 0, -3, 1), int[](2, -2, 3, -1), int[](-3, 1, -4, 0), int[](3, -1, 2, -2));

void main() {
    uint i = gl_GlobalInvocationID.x, x = i % 512u, y = i / 512u;
    int level = int(src[i] & 0xFFu) + OFFSET[y % 4u][x % 4u];
    uint grey = uint(clamp(level, 0, 255) / 8);
    dst[i] = grey | grey << 5 | grey << 10;
}
