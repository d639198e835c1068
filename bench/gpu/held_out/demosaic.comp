// Fills in the missing colours of a Bayer picture of bytes.
// groups: 4096
// buffer: uint32 132K random
// buffer: uint32 512K
// push: 1024
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint raw[]; };
layout(binding = 1) writeonly buffer Target { uint pixels[]; };
layout(push_constant) uniform Job { int width; };

uint at(int x, int y) {
    uint address = uint(y * width + x);
    return raw[address / 4] >> (address % 4 * 8) & 255;
}

void main() {
    int x = int(gl_GlobalInvocationID.x) % width + 1, y = int(gl_GlobalInvocationID.x) / width + 1;
    uint across = (at(x - 1, y) + at(x + 1, y)) / 2, down = (at(x, y - 1) + at(x, y + 1)) / 2;
    uint corners = (at(x - 1, y - 1) + at(x + 1, y - 1) + at(x - 1, y + 1) + at(x + 1, y + 1)) / 4;
    uvec3 c;
    if (y % 2 == 0) c = x % 2 == 0 ? uvec3(at(x, y), (across + down) / 2, corners) : uvec3(across, at(x, y), down);
    else c = x % 2 == 0 ? uvec3(down, at(x, y), across) : uvec3(corners, (across + down) / 2, at(x, y));
    pixels[gl_GlobalInvocationID.x] = min(c.r, 255) + min(c.g, 255) * 256 + min(c.b, 255) * 65536;
}
