// Four parity bytes of a Reed-Solomon code over each 16-byte stripe.
// groups: 2048
// buffer: uint32 1M random
// buffer: uint32 256K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint stripes[]; };
layout(binding = 1) writeonly buffer Target { uint parity[]; };

const uint GENERATOR[4] = {15, 54, 120, 64};

uint times(uint a, uint b) {
    uint product = 0;
    for (int bit = 0; bit < 8; bit++) {
        if ((b >> bit & 1) != 0) product ^= a;
        a = a >= 128 ? (a * 2 ^ 0x11D) : a * 2;
    }
    return product;
}

void main() {
    uint rest[4] = {0, 0, 0, 0};
    for (uint w = 0; w < 4; w++) {
        uint word = stripes[gl_GlobalInvocationID.x * 4 + w];
        for (int at = 0; at < 32; at += 8) {
            uint factor = bitfieldExtract(word, at, 8) ^ rest[0];
            for (int j = 0; j < 4; j++) rest[j] = (j < 3 ? rest[min(j + 1, 3)] : 0) ^ times(factor, GENERATOR[j]);
        }
    }
    parity[gl_GlobalInvocationID.x] = rest[0] | rest[1] << 8 | rest[2] << 16 | rest[3] << 24;
}
