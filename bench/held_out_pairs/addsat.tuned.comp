// Adds two RGBA8 pixels with saturation.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, at = i << 1, a = src[at], b = src[at + 1u];
    uint low = (a & 0x7F7F7F7Fu) + (b & 0x7F7F7F7Fu), either = a | b;
    uint carry = (a & b | either & low) & 0x80808080u;
    dst[i] = low | either & 0x80808080u | (carry >> 7) * 255u;
}
