// The place of each point on a Hilbert curve.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 512K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint points[]; };
layout(binding = 1) writeonly buffer Target { uint places[]; };

void main() {
    uint x = points[gl_GlobalInvocationID.x] % 1024, y = points[gl_GlobalInvocationID.x] / 1024 % 1024, place = 0;
    for (uint side = 512; side > 0; side /= 2) {
        uint right = (x & side) > 0 ? 1 : 0, up = (y & side) > 0 ? 1 : 0;
        place += side * side * (3 * right ^ up);
        if (up == 0) {
            if (right == 1) {
                x = 1023 - x;
                y = 1023 - y;
            }
            uint old = x;
            x = y;
            y = old;
        }
    }
    places[gl_GlobalInvocationID.x] = place;
}
