// PlayStation semi-transparency, B/2 + F/2, on two 1555 pixels.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, at = i << 1, b = src[at], f = src[at + 1u];
    dst[i] = (b & f & 0x7FFF7FFFu) + (((b ^ f) & 0x7BDE7BDEu) >> 1) | f & 0x80008000u;
}
