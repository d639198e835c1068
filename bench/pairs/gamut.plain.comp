// Converts a colour between two sets of primaries, and sets its exposure and black level.
// needs: --hoist
// job: 0.5, 0.25, 0.0, 0,  0.375, 0.625, 0.125, 0,  0.125, 0.125, 0.875, 0,  2.0, -0.5, 0.0, 0,  -0.75, 1.5, -0.25, 0,  -0.25, 0.0, 1.25, 0,  1.0, 0.0625, 0.5625
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { mat3 to_xyz, from_xyz; float stops, black, white; } job;

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 colour = job.from_xyz * job.to_xyz * unpackUnorm4x8(src[i]).rgb;
    float gain = job.stops * job.stops / (job.white - job.black);
    dst[i] = packUnorm4x8(vec4((colour - job.black) * gain, 1.0));
}
