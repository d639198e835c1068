// Eight rounds of a block cipher with a 4-bit substitution.
// groups: 2048
// buffer: uint32 256K random
// buffer: uint32 256K
// push: 305419896
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint plain[]; };
layout(binding = 1) writeonly buffer Target { uint secret[]; };
layout(push_constant) uniform Job { uint key; };

const uint BOX[16] = {6, 11, 0, 13, 3, 8, 15, 4, 9, 2, 12, 7, 10, 1, 5, 14};

void main() {
    uint state = plain[gl_GlobalInvocationID.x];
    for (uint round = 0; round < 8; round++) {
        state ^= key * (2 * round + 1);
        uint next = 0;
        for (uint n = 0; n < 8; n++) next |= BOX[state >> (4 * n) & 15] << (4 * n);
        state = next ^ (next << 7 | next >> 25) ^ (next << 18 | next >> 14);
    }
    secret[gl_GlobalInvocationID.x] = state;
}
