// Adds up the variable-length integers of each 16-byte field.
// groups: 2048
// buffer: uint32 1M random
// buffer: uint32 256K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint fields[]; };
layout(binding = 1) writeonly buffer Target { uint totals[]; };

void main() {
    uint total = 0, value = 0, shift = 0;
    for (uint at = 0; at < 16; at++) {
        uint next = fields[gl_GlobalInvocationID.x * 4 + at / 4] >> (at % 4 * 8) & 255;
        value |= next % 128 << shift;
        if (next >= 128 && shift < 21) {
            shift += 7;
        } else {
            total += value % 2 == 1 ? ~(value / 2) : value / 2;
            value = shift = 0;
        }
    }
    totals[gl_GlobalInvocationID.x] = total;
}
