// Draws a scrolling background of flipped 4-bit tiles.
// groups: 4096
// buffer: uint32 16K random
// buffer: uint32 512K
// push: 1024, 37, 91
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint memory[]; };
layout(binding = 1) writeonly buffer Target { uint pixels[]; };
layout(push_constant) uniform Job { uint width, scroll_x, scroll_y; };

uint half_word(uint at) { return memory[at / 2] >> (at % 2 * 16) & 0xFFFF; }

void main() {
    uint x = (gl_GlobalInvocationID.x % width + scroll_x) % 512, y = (gl_GlobalInvocationID.x / width + scroll_y) % 512;
    uint entry = half_word(y / 8 * 64 + x / 8), u = x % 8, v = y % 8;
    if ((entry & 0x400) != 0) u = 7 - u;
    if ((entry & 0x800) != 0) v = 7 - v;
    uint index = memory[4096 + entry % 1024 * 8 + v] >> (u * 4) & 15;
    uint colour = half_word(28000 + (index == 0 ? 0 : entry / 4096 * 16 + index)), pixel = 0xFF000000u;
    for (uint c = 0; c < 3; c++) pixel |= (colour >> (5 * c) & 31) * 255 / 31 << (8 * c);
    pixels[gl_GlobalInvocationID.x] = pixel;
}
