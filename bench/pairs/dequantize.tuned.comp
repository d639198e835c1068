// Scales four coefficients of a transform block by a matrix that the workgroup stages first.
// job: 3, 0, 0, 0,  16, 11, 10, 16,  12, 12, 14, 19,  14, 13, 16, 24,  14, 17, 22, 29
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { int scale; ivec4 matrix[4]; } job;

void main() {
    uint i = gl_GlobalInvocationID.x;
    int w = int(src[i]);
    ivec4 sum = bitfieldExtract(w, 0, 8) * job.matrix[0] + bitfieldExtract(w, 8, 8) * job.matrix[1] +
                bitfieldExtract(w, 16, 8) * job.matrix[2] + (w >> 24) * job.matrix[3];
    dst[i] = uint((sum.x + sum.y + sum.z + sum.w) * job.scale);
}
