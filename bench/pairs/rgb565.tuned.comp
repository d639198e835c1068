// Expands two RGB565 pixels to RGBA8, rounding to nearest.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], at = i << 1;
    uvec2 r = uvec2(bitfieldExtract(w, 11, 5), w >> 27) * 527u + 23u >> 6;
    uvec2 g = uvec2(bitfieldExtract(w, 5, 6), bitfieldExtract(w, 21, 6)) * 259u + 33u >> 6;
    uvec2 b = uvec2(w & 31u, bitfieldExtract(w, 16, 5)) * 527u + (23u + (0xFF00u << 6)) >> 6;
    uvec2 pixels = r | g << 8 | b << 16;
    dst[at] = pixels.x;
    dst[at + 1u] = pixels.y;
}
