// Few subgroups each sum a long row, with LOADS loads in a round, or with the next round's load issued ahead.
// groups: 1024
// buffer: uint32 4M random
// buffer: uint32 32K
// push: 4096
// variants: O0
// repeats: 1
// form: loads_1 -DLOADS=1 -DAHEAD=0
// form: loads_2 -DLOADS=2 -DAHEAD=0
// form: loads_4 -DLOADS=4 -DAHEAD=0
// form: loads_8 -DLOADS=8 -DAHEAD=0
// form: ahead -DLOADS=1 -DAHEAD=1
// form: hinted -DLOADS=1 -DAHEAD=0 -DHINTED
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Job { uint length; };

uint mixed(uint x) {
    [[unroll]] for (uint i = 0; i < 16u; ++i) x = x * 77u ^ x >> 9;
    return x;
}

void main() {
    const uint row = gl_WorkGroupID.x * length;
    uint sum = 0u, next = source[row + gl_LocalInvocationID.x];
#ifdef HINTED
    [[unroll]]
#endif
    for (uint i = gl_LocalInvocationID.x; i < length; i += 32u * LOADS) {
#if AHEAD
        const uint value = next;
        if (i + 32u < length) next = source[row + i + 32u];
        sum += mixed(value);
#else
        [[unroll]] for (uint k = 0; k < LOADS; ++k) sum += mixed(source[row + i + 32u * k]);
#endif
    }
    target[gl_GlobalInvocationID.x] = sum;
}
