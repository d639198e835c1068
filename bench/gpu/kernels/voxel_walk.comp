// Walks rays through a grid of bits, in integers, until they hit a voxel or leave.
// groups: 64 32
// buffer: uint32 64K random
// buffer: uint32 512K
// push: 128, 96
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Grid { uint grid[]; };
layout(binding = 1) writeonly buffer Hits { uint hits[]; };
layout(push_constant) uniform Volume { int side, most_steps; };

bool is_solid(ivec3 cell) {
    int index = (cell.z * side + cell.y) * side + cell.x;
    return bitfieldExtract(grid[index / 32], index % 28, 5) == 0u;
}

uint trace(ivec3 cell, ivec3 direction) {
    ivec3 delta = 65536 / max(abs(direction), 1), next = delta / 2;
    for (int steps = 0; steps < most_steps; steps++) {
        int axis = next.x < next.y ? (next.x < next.z ? 0 : 2) : (next.y < next.z ? 1 : 2);
        cell[axis] += direction[axis] < 0 ? -1 : 1;
        next[axis] += delta[axis];
        if (cell[axis] < 0 || cell[axis] >= side) break;
        if (is_solid(cell)) return uint(steps << 2 | axis);
    }
    return 0xFFFFu;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    hits[pixel.y * 1024 + pixel.x] = trace(ivec3(side / 2, side / 2, 0), ivec3(pixel - ivec2(512, 256), 400));
}
