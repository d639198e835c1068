// Decodes runs of 4-bit ADPCM. A table gives each step's size, and another how the step changes.
// groups: 1024
// buffer: uint32 512K random
// buffer: uint32 2M
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Codes { uint codes[]; };
layout(binding = 1) writeonly buffer Samples { uint samples[]; };

const int STEPS[49] = int[](
    16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80, 88, 97, 107, 118, 130, 143, 157,
    173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544, 598, 658, 724, 796, 876, 963, 1060, 1166,
    1282, 1411, 1552
);
const int CHANGES[8] = int[](-1, -1, -1, -1, 2, 4, 6, 8);

int level = 0, index = 0;

int decode(uint code) {
    int step = STEPS[index], delta = step >> 3;
    if ((code & 1u) != 0u) delta += step >> 2;
    if ((code & 2u) != 0u) delta += step >> 1;
    if ((code & 4u) != 0u) delta += step;
    level = clamp((code & 8u) != 0u ? level - delta : level + delta, -32768, 32767);
    index = clamp(index + CHANGES[code & 7u], 0, 48);
    return level;
}

void main() {
    uint run = gl_GlobalInvocationID.x;
    for (uint i = 0u; i < 16u; i++) {
        uint byte = codes[run * 4u + i / 4u] >> (i % 4u * 8u);
        int first = decode(byte & 15u), second = decode(byte >> 4 & 15u);
        samples[run * 16u + i] = uint(first & 0xFFFF) | uint(second) << 16;
    }
}
