// Scales a premultiplied RGBA8 pixel by an 8-bit coverage, rounding to nearest.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

uvec4 unpack(uint colour) { return (uvec4(colour) >> uvec4(0u, 8u, 16u, 24u)) & 0xFFu; }

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 c = min((unpack(src[2u * i]) * unpack(src[2u * i + 1u]).a + 127u) / 255u, 255u);
    dst[i] = c.r | c.g << 8 | c.b << 16 | c.a << 24;
}
