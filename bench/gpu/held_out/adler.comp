// The Adler-32 sum of each 32-byte record.
// groups: 2048
// buffer: uint32 2M random
// buffer: uint32 256K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint records[]; };
layout(binding = 1) writeonly buffer Target { uint sums[]; };

void main() {
    uint a = 1, b = 0;
    for (uint at = 0; at < 32; at++) {
        a = (a + (records[gl_GlobalInvocationID.x * 8 + at / 4] >> (at % 4 * 8) & 255)) % 65521;
        b = (b + a) % 65521;
    }
    sums[gl_GlobalInvocationID.x] = b * 65536 + a;
}
