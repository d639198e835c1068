// Filters a column of an image with a run of taps. The samples are either 8-bit or the top 10 bits of 16.
// job: 12, 640, 1, 0,  1, 0, 0, 0,  -3, 0, 0, 0,  7, 0, 0, 0,  -14, 0, 0, 0,  29, 0, 0, 0,  108, 0, 0, 0,  108, 0, 0, 0,  29, 0, 0, 0,  -14, 0, 0, 0,  7, 0, 0, 0,  -3, 0, 0, 0,  1, 0, 0, 0
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { uint taps, pitch, deep; int weights[16]; } job;

void main() {
    uint i = gl_GlobalInvocationID.x, at = i, taps = job.taps, pitch = job.pitch;
    int sum = 128;
    if (job.deep != 0u) {
        for (uint t = 0u; t < taps; t++, at += pitch) sum += int(bitfieldExtract(src[at], 6, 10)) * job.weights[t];
    } else {
        for (uint t = 0u; t < taps; t++, at += pitch) sum += int((src[at] & 0xFFu) * 257u >> 6) * job.weights[t];
    }
    dst[i] = uint(clamp(sum >> 8, 0, 1023));
}
