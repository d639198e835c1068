// Escape counts, coloured from a small palette.
// groups: 4096
// buffer: uint32 512K
// push: 1024, 48
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) writeonly buffer Target { uint pixels[]; };
layout(push_constant) uniform Job { uint width, rounds; };

const uint PALETTE[8] = {0x421E0F, 0x19071A, 0x09012F, 0x000764, 0x1852B1, 0x86B5E5, 0xF1E9BF, 0xFFAA00};

void main() {
    uint i = gl_GlobalInvocationID.x, count = 0;
    ivec2 c = ivec2(i % width, i / width) * ivec2(12, 16) - ivec2(8192, 4096), z = ivec2(0);
    for (; count < rounds; count++) {
        if (z.x * z.x + z.y * z.y > 4 * 4096 * 4096) break;
        z = ivec2((z.x * z.x - z.y * z.y) / 4096, z.x * z.y / 2048) + c;
    }
    pixels[i] = count == rounds ? 0 : PALETTE[count % 8];
}
