// Widens four packed 24-bit pixels to RGBA8.
// needs: --assume-in-bounds
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_8bit_storage : require
#define SOURCE uint8_t
#define TARGET uint8_t
#include "common.glsl"

void main() {
    ASSUME(gl_GlobalInvocationID.x < 0x1000000u);
    uint first = gl_GlobalInvocationID.x * 4u;
    uvec3 pixels[4];
    for (uint p = 0u; p < 4u; p++)
        for (uint c = 0u; c < 3u; c++) pixels[p][c] = uint(src[(first + p) * 3u + c]);
    for (uint p = 0u; p < 4u; p++) {
        for (uint c = 0u; c < 3u; c++) dst[(first + p) * 4u + c] = uint8_t(pixels[p][c]);
        dst[(first + p) * 4u + 3u] = uint8_t(255u);
    }
}
