// Sorts each run of 512 keys in shared memory.
// groups: 2048
// buffer: uint32 1M random
// buffer: uint32 1M
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Unsorted { uint unsorted[]; };
layout(binding = 1) writeonly buffer Sorted { uint sorted[]; };
shared uint keys[512];

void order(uint i, uint j, bool ascending) {
    if ((keys[i] > keys[j]) == ascending) {
        uint kept = keys[i];
        keys[i] = keys[j];
        keys[j] = kept;
    }
}

void main() {
    uint t = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * 512;
    keys[t] = unsorted[base + t];
    keys[t + 256] = unsorted[base + t + 256];
    for (uint size = 2; size <= 512; size <<= 1) {
        for (uint gap = size >> 1; gap > 0; gap >>= 1) {
            barrier();
            uint i = 2 * gap * (t / gap) + t % gap;
            order(i, i + gap, (i & size) == 0);
        }
    }
    barrier();
    sorted[base + t] = keys[t];
    sorted[base + t + 256] = keys[t + 256];
}
