// Finds the four nearest of some points, by insertion into a small sorted array.
// groups: 2048
// buffer: int32 512K random -1000 1000
// buffer: uint32 1M
// push: 48
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Points { ivec2 points[]; };
layout(binding = 1) writeonly buffer Neighbours { uint neighbours[]; };
layout(push_constant) uniform Search { uint candidates; };

struct Hit { int distance; uint index; };

void main() {
    Hit best[4];
    for (int i = 0; i < 4; i++) best[i] = Hit(0x7fffffff, 0);
    ivec2 here = points[gl_GlobalInvocationID.x];
    for (uint c = 0; c < candidates; c++) {
        ivec2 d = points[gl_WorkGroupID.x + c] - here;
        Hit hit = Hit(d.x * d.x + d.y * d.y, c);
        if (hit.distance >= best[3].distance) continue;
        int slot = 3;
        while (slot > 0 && best[slot - 1].distance > hit.distance) {
            best[slot] = best[slot - 1];
            slot--;
        }
        best[slot] = hit;
    }
    for (int i = 0; i < 4; i++) neighbours[gl_GlobalInvocationID.x * 4 + i] = best[i].index;
}
