// An exclusive scan of each run of 1,024 counts, with an up-sweep and a down-sweep over padded shared memory.
// groups: 2048
// buffer: uint32 2M random 0 9
// buffer: uint32 2M
#version 450
#define PADDED(i) ((i) + ((i) >> 5))
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Counts { uint counts[]; };
layout(binding = 1) writeonly buffer Offsets { uint offsets[]; };
shared uint sums[PADDED(256)];

void main() {
    uint t = gl_LocalInvocationID.x, first = gl_GlobalInvocationID.x * 4, own[4], total = 0;
    for (uint k = 0; k < 4; ++k) {
        own[k] = total;
        total += counts[first + k];
    }
    sums[PADDED(t)] = total;
    for (uint stride = 1; stride < 256; stride *= 2) {
        barrier();
        uint right = (t + 1) * stride * 2 - 1;
        if (right < 256) sums[PADDED(right)] += sums[PADDED(right - stride)];
    }
    if (t == 0) sums[PADDED(255)] = 0;
    for (uint stride = 128; stride > 0; stride /= 2) {
        barrier();
        uint right = (t + 1) * stride * 2 - 1;
        if (right < 256) {
            uint left = sums[PADDED(right - stride)];
            sums[PADDED(right - stride)] = sums[PADDED(right)];
            sums[PADDED(right)] += left;
        }
    }
    barrier();
    for (uint k = 0; k < 4; ++k) offsets[first + k] = sums[PADDED(t)] + own[k];
}
