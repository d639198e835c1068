// Decodes one texel of a format like BC7: the mode sets the widths of the fields, which a bit reader takes in turn.
// groups: 4096
// buffer: uint32 256K random
// buffer: uint32 1M
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Blocks { uvec4 blocks[]; };
layout(binding = 1) writeonly buffer Texels { uint texels[]; };

struct Mode { uint subsets, colour_bits, alpha_bits, index_bits; };
const Mode MODES[4] = {Mode(2, 5, 0, 3), Mode(2, 6, 3, 2), Mode(1, 7, 7, 4), Mode(1, 8, 6, 3)};
const uint SHAPES[8] = {0xCCCC, 0xFF00, 0xF0F0, 0x8CEF, 0x0EE0, 0x9999, 0x137F, 0x6666};
const uint WEIGHTS2[4] = {0, 21, 43, 64};
const uint WEIGHTS3[8] = {0, 9, 18, 27, 37, 46, 55, 64};

uvec4 block;
uint position = 0;

uint take(uint count) {
    uint word = position / 32, shift = position % 32, value = block[word] >> shift;
    if (shift + count > 32) value |= block[word + 1] << (32 - shift);
    position += count;
    return value & ((1u << count) - 1);
}

uint widen(uint value, uint bits) { return value << (8 - bits) | (value << (8 - bits)) >> bits; }

void main() {
    uint texel = gl_GlobalInvocationID.x % 16;
    block = blocks[gl_GlobalInvocationID.x / 16];
    Mode mode = MODES[take(2)];
    uint subset = mode.subsets == 2 ? SHAPES[take(3)] >> texel & 1 : 0;
    uvec4 ends[4];
    for (uint e = 0; e < 2 * mode.subsets; e++) {
        for (uint c = 0; c < 3; c++) ends[e][c] = widen(take(mode.colour_bits), mode.colour_bits);
        ends[e].a = mode.alpha_bits == 0 ? 255 : widen(take(mode.alpha_bits), mode.alpha_bits);
    }
    position += texel * mode.index_bits;
    uint index = take(mode.index_bits), weight;
    switch (mode.index_bits) {
    case 2: weight = WEIGHTS2[index]; break;
    case 3: weight = WEIGHTS3[index]; break;
    default: weight = (index * 64 + 7) / 15; break;
    }
    uvec4 colour = (ends[2 * subset] * (64 - weight) + ends[2 * subset + 1] * weight + 32) >> 6;
    texels[gl_GlobalInvocationID.x] = colour.r | colour.g << 8 | colour.b << 16 | colour.a << 24;
}
