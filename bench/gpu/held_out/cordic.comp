// The angle and length of each vector, in fixed point.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 512K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { int vectors[]; };
layout(binding = 1) writeonly buffer Target { uint polar[]; };

const int ANGLES[12] = {8192, 4836, 2555, 1297, 651, 326, 163, 81, 41, 20, 10, 5};

void main() {
    int x = bitfieldExtract(vectors[gl_GlobalInvocationID.x], 0, 15), y = vectors[gl_GlobalInvocationID.x] >> 17, angle = 0;
    if (x < 0) {
        x = -x;
        y = -y;
        angle = 32768;
    }
    for (int i = 0; i < 12; i++) {
        int dx = y >> i, dy = x >> i;
        if (y > 0) {
            x += dx;
            y -= dy;
            angle += ANGLES[i];
        } else {
            x -= dx;
            y += dy;
            angle -= ANGLES[i];
        }
    }
    polar[gl_GlobalInvocationID.x] = uint(angle) % 65536 | uint(x * 19898 / 32768) << 16;
}
