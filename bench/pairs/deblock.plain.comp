// Smooths a block edge of four samples, as a video decoder's loop filter does.
// job: 150, 120, 6
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { int alpha, beta, limit; } job;

int limited(int value, int low, int high) {
    if (value < low) return low;
    if (value > high) return high;
    return value;
}

int distance_of(int a, int b) {
    if (a > b) return a - b;
    return b - a;
}

void main() {
    ASSUME(job.limit >= 0 && job.limit <= 32);
    uint i = gl_GlobalInvocationID.x;
    int s[4];
    for (int k = 0; k < 4; k++) s[k] = int(src[i] >> (8 * k)) & 255;
    if (distance_of(s[1], s[2]) < job.alpha && distance_of(s[0], s[1]) < job.beta && distance_of(s[3], s[2]) < job.beta) {
        int delta = limited(((s[2] - s[1]) * 4 + (s[0] - s[3]) + 4) >> 3, -job.limit, job.limit);
        s[1] = limited(s[1] + delta, 0, 255);
        s[2] = limited(s[2] - delta, 0, 255);
    }
    uint result = 0u;
    for (int k = 0; k < 4; k++) result |= uint(s[k] & 255) << (8 * k);
    dst[i] = result;
}
