// Sums 4,096 integers in each workgroup, by a tree in shared memory.
// groups: 1024
// buffer: uint32 4M random 0 1000
// buffer: uint32 1024
// push: 4194000
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Numbers { uint numbers[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
layout(push_constant) uniform Count { uint count; };
shared uint tree[gl_WorkGroupSize.x];

void main() {
    uint me = gl_LocalInvocationIndex, sum = 0;
    for (uint k = 0; k < 16; k++) {
        uint i = (gl_WorkGroupID.x * 16 + k) * gl_WorkGroupSize.x + me;
        if (i < count) sum += numbers[i];
    }
    tree[me] = sum;
    for (uint span = gl_WorkGroupSize.x / 2; span != 0; span /= 2) {
        barrier();
        if (me < span) tree[me] += tree[me + span];
    }
    if (me == 0) sums[gl_WorkGroupID.x] = tree[0];
}
