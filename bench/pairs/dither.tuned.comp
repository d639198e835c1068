// Reduces a grey level to 5 bits with a signed 4x4 ordered dither, on a 512-pixel-wide screen.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x;
    int rows = (i & 1024u) == 0u ? int(0xF3E21D0Cu) : int(0xE2F30C1Du);
    int offset = bitfieldExtract(rows, int((i & 3u) << 2 | (i >> 5 & 16u)), 4);
    dst[i] = uint(clamp(int(src[i] & 0xFFu) + offset, 0, 255) >> 3) * 0x421u;
}
