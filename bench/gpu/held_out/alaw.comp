// Expands four A-law samples to 16 bits each.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 1M
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint codes[]; };
layout(binding = 1) writeonly buffer Target { uint samples[]; };

int expand(uint code) {
    code ^= 0x55;
    uint segment = code / 16 % 8, value = code % 16 * 16 + 8;
    if (segment > 0) value = (value + 256) << (segment - 1);
    return code >= 128 ? int(value) : -int(value);
}

void main() {
    uint i = gl_GlobalInvocationID.x, word = codes[i];
    for (uint pair = 0; pair < 2; pair++) {
        int low = expand(word >> (16 * pair) & 255), high = expand(word >> (16 * pair + 8) & 255);
        samples[2 * i + pair] = uint(low) & 0xFFFF | uint(high) << 16;
    }
}
