// Compresses each 4x4 block to BC1, from the corners of its box of colours.
// groups: 32 32
// buffer: uint32 1M random
// buffer: uint32 128K
// push: 1024
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) writeonly buffer Blocks { uvec2 blocks[]; };
layout(push_constant) uniform Image { uint width; };

uint to565(ivec3 c) { return uint((c.r * 31 + 127) / 255 << 11 | (c.g * 63 + 127) / 255 << 5 | (c.b * 31 + 127) / 255); }

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    ivec3 texels[16], low = ivec3(255), high = ivec3(0);
    for (uint i = 0; i < 16; i++) {
        uint pixel = pixels[(id.y * 4 + i / 4) * width + id.x * 4 + i % 4];
        texels[i] = ivec3(pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255);
        low = min(low, texels[i]);
        high = max(high, texels[i]);
    }
    ivec3 palette[4] = {high, low, (2 * high + low) / 3, (high + 2 * low) / 3};
    uint indices = 0;
    for (uint i = 0; i < 16; i++) {
        int least = 1 << 30;
        uint choice = 0;
        for (uint p = 0; p < 4; p++) {
            ivec3 d = texels[i] - palette[p];
            int error = d.r * d.r + d.g * d.g + d.b * d.b;
            if (error < least) {
                least = error;
                choice = p;
            }
        }
        indices |= choice << (2 * i);
    }
    blocks[id.y * (width / 4) + id.x] = uvec2(to565(high) | to565(low) << 16, indices);
}
