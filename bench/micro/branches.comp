// A choice between two arms of STEPS products each: by a branch or a select, on a uniform or a divergent condition.
// groups: 4096
// buffer: uint32 1M random
// buffer: uint32 1M
// push: 64, 1431655765
// variants: O0
// repeats: 1
// form: uniform_branch_1 -DUNIFORM=1 -DSELECT=0 -DSTEPS=1
// form: uniform_branch_4 -DUNIFORM=1 -DSELECT=0 -DSTEPS=4
// form: uniform_branch_16 -DUNIFORM=1 -DSELECT=0 -DSTEPS=16
// form: uniform_select_1 -DUNIFORM=1 -DSELECT=1 -DSTEPS=1
// form: uniform_select_4 -DUNIFORM=1 -DSELECT=1 -DSTEPS=4
// form: uniform_select_16 -DUNIFORM=1 -DSELECT=1 -DSTEPS=16
// form: divergent_branch_1 -DUNIFORM=0 -DSELECT=0 -DSTEPS=1
// form: divergent_branch_4 -DUNIFORM=0 -DSELECT=0 -DSTEPS=4
// form: divergent_branch_16 -DUNIFORM=0 -DSELECT=0 -DSTEPS=16
// form: divergent_select_1 -DUNIFORM=0 -DSELECT=1 -DSTEPS=1
// form: divergent_select_4 -DUNIFORM=0 -DSELECT=1 -DSTEPS=4
// form: divergent_select_16 -DUNIFORM=0 -DSELECT=1 -DSTEPS=16
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Job { uint rounds, pattern; };

uint arm(uint x, uint factor) {
    [[unroll]] for (uint i = 0; i < STEPS; ++i) x = x * factor ^ i + 1u;
    return x;
}

void main() {
    uint x = source[gl_GlobalInvocationID.x];
    const uint choices = UNIFORM != 0 ? pattern : x;
    for (uint i = 0; i < rounds; ++i) {
        const bool first = (choices >> (i & 31u) & 1u) != 0u;
#if SELECT
        x = mix(arm(x, 77u), arm(x, 91u), first);
#else
        if (first) x = arm(x, 91u);
        else x = arm(x, 77u);
#endif
    }
    target[gl_GlobalInvocationID.x] = x;
}
