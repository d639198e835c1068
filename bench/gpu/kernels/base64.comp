// Encodes bytes as text, with a ladder of ranges for the alphabet.
// groups: 4096
// buffer: uint32 768K random
// buffer: uint8 4M
#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) writeonly buffer Text { uint8_t text[]; };

uint letter(uint six) {
    if (six < 26) return 65 + six;
    if (six < 52) return 97 + six - 26;
    if (six < 62) return 48 + six - 52;
    return six == 62 ? 43 : 47;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint group = uint(bytes[3 * i]) << 16 | uint(bytes[3 * i + 1]) << 8 | uint(bytes[3 * i + 2]);
    for (uint k = 0; k < 4; k++) text[4 * i + k] = uint8_t(letter(group >> (18 - 6 * k) & 63));
}
