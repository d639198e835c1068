// The GBA's brightness decrease on a BGR555 pixel.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], evy = min((w >> 16) & 31u, 16u);
    uint r = w & 31u, g = (w >> 5) & 31u, b = (w >> 10) & 31u;
    r -= r * evy / 16u; g -= g * evy / 16u; b -= b * evy / 16u;
    dst[i] = r | g << 5 | b << 10;
}
