// Smooths a block edge of four samples, as a video decoder's loop filter does.
// job: 150, 120, 6
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { int alpha, beta, limit; } job;

void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i];
    int p1 = int(w & 255u), p0 = int(bitfieldExtract(w, 8, 8)), q0 = int(bitfieldExtract(w, 16, 8)), q1 = int(w >> 24);
    int step = q0 - p0, limit = job.limit;
    bool low = abs(step) < job.alpha, flat_sides = max(abs(p1 - p0), abs(q1 - q0)) < job.beta;
    int delta = clamp((step << 2) + p1 - q1 + 4 >> 3, -limit, limit);
    delta = low && flat_sides ? delta : 0;
    dst[i] = (w & 0xFF0000FFu) | uint(clamp(p0 + delta, 0, 255) << 8 | clamp(q0 - delta, 0, 255) << 16);
}
