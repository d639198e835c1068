// Mixes two voices of signed 16-bit stereo sound, as a console's sound chip does.
// job: 200, 90
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { int first, second; } job;

void main() {
    uint i = gl_GlobalInvocationID.x, at = i << 1;
    int a = int(src[at]), b = int(src[at + 1u]);
    ivec2 sum = ivec2(bitfieldExtract(a, 0, 16), a >> 16) * job.first + ivec2(bitfieldExtract(b, 0, 16), b >> 16) * job.second;
    ivec2 level = clamp(sum >> 8, -32768, 32767);
    dst[i] = uint(bitfieldInsert(level.x, level.y, 16, 16));
}
