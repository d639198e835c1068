// Adds two RGBA8 pixels with saturation.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, a = src[2u * i], b = src[2u * i + 1u], result = 0u;
    for (int c = 0; c < 4; c++) {
        uint sum = bitfieldExtract(a, 8 * c, 8) + bitfieldExtract(b, 8 * c, 8);
        if (sum > 255u) sum = 255u;
        result |= sum << (8 * c);
    }
    dst[i] = result;
}
