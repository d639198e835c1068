// Converts texels of any of seven formats to RGBA8. The format is the same for the whole job.
// groups: 2048
// buffer: uint32 2M random
// buffer: uint32 2M
// push: 3, 1
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Guest { uint guest[]; };
layout(binding = 1) writeonly buffer Host { uint host[]; };
layout(push_constant) uniform Texture { uint format, big_endian; } tex;

uint read16(uint i) {
    uint value = bitfieldExtract(guest[i / 2], int(i % 2 * 16), 16);
    return tex.big_endian != 0 ? (value >> 8 | value << 8) & 0xFFFF : value;
}
uint read8(uint i) { return bitfieldExtract(guest[i / 4], int(i % 4 * 8), 8); }
uint scale(uint value, int first, int bits) { return bitfieldExtract(value, first, bits) * 255 / ((1u << bits) - 1); }

uvec4 decode(uint i) {
    switch (tex.format) {
    case 0: return uvec4(read8(i));
    case 1: return uvec4(uvec3(scale(read8(i), 0, 4)), scale(read8(i), 4, 4));
    case 2: return uvec4(scale(read16(i), 11, 5), scale(read16(i), 5, 6), scale(read16(i), 0, 5), 255);
    case 3: return uvec4(scale(read16(i), 10, 5), scale(read16(i), 5, 5), scale(read16(i), 0, 5), scale(read16(i), 15, 1));
    case 4: return uvec4(scale(read16(i), 8, 4), scale(read16(i), 4, 4), scale(read16(i), 0, 4), scale(read16(i), 12, 4));
    case 5: return uvec4(scale(guest[i], 0, 10), scale(guest[i], 10, 10), scale(guest[i], 20, 10), scale(guest[i], 30, 2));
    default: return uvec4(read8(4 * i + 2), read8(4 * i + 1), read8(4 * i), read8(4 * i + 3));
    }
}

void main() {
    for (uint k = 0; k < 4; k++) {
        uint i = gl_GlobalInvocationID.x * 4 + k;
        uvec4 c = decode(i);
        host[i] = c.r | c.g << 8 | c.b << 16 | c.a << 24;
    }
}
