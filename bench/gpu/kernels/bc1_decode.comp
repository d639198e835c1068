// Decodes one BC1 block for each invocation, through a palette of four colours.
// groups: 32 32
// buffer: uint32 128K random
// image: R8G8B8A8_UINT 1024 1024
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Blocks { uvec2 blocks[]; };
layout(binding = 1, rgba8ui) uniform writeonly uimage2D decoded;

uvec4 expand565(uint c) {
    uvec3 v = uvec3(c >> 11, (c >> 5) & 63u, c & 31u);
    return uvec4(v.r << 3 | v.r >> 2, v.g << 2 | v.g >> 4, v.b << 3 | v.b >> 2, 255u);
}

void main() {
    uvec2 block = blocks[gl_GlobalInvocationID.y * gl_NumWorkGroups.x * 8u + gl_GlobalInvocationID.x];
    uint c0 = block.x & 0xFFFFu, c1 = block.x >> 16;
    uvec4 palette[4];
    palette[0] = expand565(c0);
    palette[1] = expand565(c1);
    if (c0 > c1) {
        palette[2] = (2u * palette[0] + palette[1]) / 3u;
        palette[3] = (palette[0] + 2u * palette[1]) / 3u;
    } else {
        palette[2] = (palette[0] + palette[1]) / 2u;
        palette[3] = uvec4(0u);
    }
    for (int i = 0; i < 16; i++)
        imageStore(decoded, ivec2(gl_GlobalInvocationID.xy) * 4 + ivec2(i % 4, i / 4), palette[(block.y >> (2 * i)) & 3u]);
}
