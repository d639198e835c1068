// Scales four coefficients of a transform block by a matrix that the workgroup stages first.
// needs: --uniform-buffers
// job: 3, 0, 0, 0,  16, 11, 10, 16,  12, 12, 14, 19,  14, 13, 16, 24,  14, 17, 22, 29
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) readonly buffer Job { int scale; ivec4 matrix[4]; } job;

shared ivec4 matrix[4];

void main() {
    if (gl_LocalInvocationIndex == 0u)
        for (int row = 0; row < 4; row++) matrix[row] = job.matrix[row];
    memoryBarrierShared();
    barrier();
    uint i = gl_GlobalInvocationID.x;
    ivec4 sum = ivec4(0);
    for (int row = 0; row < 4; row++) sum += (int(src[i] << (24 - 8 * row)) >> 24) * matrix[row];
    dst[i] = uint((sum.x + sum.y + sum.z + sum.w) * job.scale);
}
