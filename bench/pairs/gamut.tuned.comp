// Converts a colour between two sets of primaries, and sets its exposure and black level.
// job: 0.8125, 0.125, -0.0625, 0.0625,  0.25, 0.75, 0.0, 2.0,  -0.0625, 0.125, 1.0625
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { vec3 red; float black; vec3 green; float gain; vec3 blue; } job;

// The columns are those of from_xyz * to_xyz, and gain = stops * stops / (white - black).
void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 colour = mat3(job.red, job.green, job.blue) * unpackUnorm4x8(src[i]).rgb;
    dst[i] = packUnorm4x8(vec4((colour - job.black) * job.gain, 1.0));
}
