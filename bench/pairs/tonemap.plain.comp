// Exposes a 10-bit colour, with a filmic curve if the job asks for one.
// job: 1.5, 0
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { float exposure; uint filmic; } job;

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 light = vec3((uvec3(src[i]) >> uvec3(0u, 10u, 20u)) % 1024u) / 1024.0 * job.exposure;
    vec3 curved = light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
    dst[i] = packUnorm4x8(vec4(job.filmic != 0u ? curved : light, 1.0));
}
