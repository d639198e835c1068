// Mixes two voices of signed 16-bit stereo sound, as a console's sound chip does.
// needs: --assume-in-bounds
// job: 200, 90
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_16bit_storage : require
#define SOURCE int16_t
#define TARGET int16_t
#include "common.glsl"
layout(binding = 2) uniform Job { int first, second; } job;

void main() {
    ASSUME(job.first >= 0 && job.first <= 256 && job.second >= 0 && job.second <= 256);
    ASSUME(gl_GlobalInvocationID.x < 0x10000000u);
    uint i = gl_GlobalInvocationID.x;
    int mixed[2];
    for (uint side = 0u; side < 2u; side++) {
        int sum = int(src[4u * i + side]) * job.first + int(src[4u * i + 2u + side]) * job.second;
        int level = (sum >> 4) >> 4;
        if (level > 32767) level = 32767;
        else if (level < -32768) level = -32768;
        mixed[side] = level;
    }
    for (uint side = 0u; side < 2u; side++) dst[2u * i + side] = int16_t(mixed[side]);
}
