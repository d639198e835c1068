// Copies a surface out of tiles whose size the job gives, with banks swizzled by row. An invocation copies four words.
// groups: 15 128
// buffer: uint32 1966080 random
// buffer: uint32 1966080
// uniform: 1920, 32, 8, 4
#version 450
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer Tiled { uint tiled[]; };
layout(binding = 1) writeonly buffer Rows { uint rows[]; };
layout(binding = 2) uniform Surface { uint width, tile_width, tile_height, banks; } surface;

uint address(uint x, uint y) {
    uint tile_x = x / surface.tile_width, tile_y = y / surface.tile_height;
    uint bank = (tile_x + tile_y) % surface.banks;
    uint tile = tile_y * (surface.width / surface.tile_width) + tile_x / surface.banks * surface.banks + bank;
    return (tile * surface.tile_height + y % surface.tile_height) * surface.tile_width + x % surface.tile_width;
}

void main() {
    uint y = gl_GlobalInvocationID.y;
    for (uint k = 0; k < 4; k++) {
        uint x = 4 * gl_GlobalInvocationID.x + k;
        rows[y * surface.width + x] = tiled[address(x, y)];
    }
}
