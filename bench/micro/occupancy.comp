// A chain of dependent loads, while LIVE values wait in registers. Fewer subgroups hide less of the latency.
// groups: 4096
// buffer: uint32 1M random
// buffer: uint32 1M
// push: 256
// variants: O0
// repeats: 1
// form: live_8 -DLIVE=8
// form: live_24 -DLIVE=24
// form: live_48 -DLIVE=48
// form: live_72 -DLIVE=72
// form: live_112 -DLIVE=112
// form: live_200 -DLIVE=200
// form: live_300 -DLIVE=300
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Job { uint rounds; };

void main() {
    uint live[LIVE], at = gl_WorkGroupID.x;
    live[0] = source[gl_GlobalInvocationID.x];
    [[unroll]] for (uint k = 1; k < LIVE; ++k) live[k] = live[k - 1] * 77u ^ k;
    [[dont_unroll]] for (uint i = 0; i < rounds; ++i) at = source[at % 32768u * 32u + gl_WorkGroupID.x % 32u] + i;
    [[unroll]] for (uint k = 1; k <= LIVE; ++k) at = at * 91u ^ live[LIVE - k];
    target[gl_GlobalInvocationID.x] = at;
}
