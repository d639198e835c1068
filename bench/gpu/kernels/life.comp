// One step of a cellular automaton on a torus whose size is a push constant.
// groups: 63 63
// buffer: uint32 1000000 random 0 1
// buffer: uint32 1000000
// push: 1000, 1000
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Before { uint before[]; };
layout(binding = 1) writeonly buffer After { uint after[]; };
layout(push_constant) uniform Board { int width, height; } board;

void main() {
    int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    if (x >= board.width || y >= board.height) return;
    uint neighbours = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            if (dx == 0 && dy == 0) continue;
            neighbours += before[(y + dy + board.height) % board.height * board.width + (x + dx + board.width) % board.width];
        }
    }
    bool alive = before[y * board.width + x] == 1;
    after[y * board.width + x] = neighbours == 3 || (alive && neighbours == 2) ? 1 : 0;
}
