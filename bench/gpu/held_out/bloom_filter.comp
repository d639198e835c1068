// Tests each key against a Bloom filter.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 512K
// push: 100003, 6
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint words[]; };
layout(binding = 1) writeonly buffer Target { uint hits[]; };
layout(push_constant) uniform Job { uint bits, probes; };

uint mixed(uint x) {
    x = (x ^ x >> 15) * 0x2C1B3C6Du;
    x = (x ^ x >> 12) * 0x297A2D39u;
    return x ^ x >> 15;
}

void main() {
    uint first = mixed(words[gl_GlobalInvocationID.x]), step = mixed(first) | 1, count = 0;
    for (uint p = 0; p < probes; p++) {
        uint bit = (first + p * step) % bits;
        count += words[bit / 32] >> (bit % 32) & 1;
    }
    hits[gl_GlobalInvocationID.x] = count;
}
