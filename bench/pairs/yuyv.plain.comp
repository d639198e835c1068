// Converts a YUYV pair of limited-range video to two RGBA8 pixels.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

uint convert(int y, int u, int v) {
    ivec3 rgb = 298 * ivec3(y - 16) + ivec3(0, -100, 516) * (u - 128) + ivec3(409, -208, 0) * (v - 128);
    rgb = clamp(rgb + 128, ivec3(0), ivec3(65535)) / 256;
    uvec3 bytes = uvec3(rgb) & 0xFFu;
    return bytes.r | bytes.g << 8 | bytes.b << 16 | 0xFF000000u;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    ivec4 yuyv = ivec4((uvec4(src[i]) >> uvec4(0u, 8u, 16u, 24u)) & 0xFFu);
    dst[2u * i] = convert(yuyv.x, yuyv.y, yuyv.w);
    dst[2u * i + 1u] = convert(yuyv.z, yuyv.y, yuyv.w);
}
