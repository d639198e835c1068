// Filters a column of an image with a run of taps. The samples are either 8-bit or the top 10 bits of 16.
// needs: --assume-in-bounds
// job: 12, 640, 1, 0,  1, 0, 0, 0,  -3, 0, 0, 0,  7, 0, 0, 0,  -14, 0, 0, 0,  29, 0, 0, 0,  108, 0, 0, 0,  108, 0, 0, 0,  29, 0, 0, 0,  -14, 0, 0, 0,  7, 0, 0, 0,  -3, 0, 0, 0,  1, 0, 0, 0
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { uint taps, pitch, deep; int weights[16]; } job;

void main() {
    ASSUME(job.taps <= 16u && job.pitch <= 2048u);
    uint i = gl_GlobalInvocationID.x;
    int sum = 0;
    for (uint t = 0u; t < job.taps; t++) {
        uint word = src[i + t * job.pitch];
        int level;
        if (job.deep != 0u) level = int((word & 0xFFFFu) / 64u);
        else level = int(word & 0xFFu) * 4 + int(word & 0xFFu) / 64;
        sum += level * job.weights[t];
    }
    dst[i] = uint(clamp((sum + 128) >> 8, 0, 1023));
}
