// Exposes a 10-bit colour, with a filmic curve if the job asks for one.
// job: 1.5, 0
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { float exposure; uint filmic; } job;

void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i];
    vec3 light = vec3(w & 1023u, bitfieldExtract(w, 10, 10), bitfieldExtract(w, 20, 10)) * (1.0 / 1024.0) * job.exposure;
    if (job.filmic != 0u) light = light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
    dst[i] = packUnorm4x8(vec4(light, 1.0));
}
