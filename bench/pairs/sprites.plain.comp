// Draws up to eight keyed sprites on a 256-pixel-wide screen, later over earlier.
// job: 5, 0, 0, 0,  -8, -4, 300, 70000,  16, 0, 64, 60000,  -20, 1, 120, 2,  100, -3, 150, 50000,  60, 2, 90, 40000
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { int count; ivec4 sprites[8]; } job;

// A sprite is: left, top, width, height. Its 16x16 pattern repeats.
void main() {
    ASSUME(job.count >= 0 && job.count <= 8);
    ASSUME(gl_GlobalInvocationID.x < 0x10000000u);
    int i = int(gl_GlobalInvocationID.x);
    ivec2 at = ivec2(i % 256, i / 256);
    uint colour = 0xFF202020u;
    for (int s = 0; s < job.count; s++) {
        ivec2 corner = job.sprites[s].xy, size = job.sprites[s].zw;
        ASSUME(all(greaterThanEqual(corner, ivec2(-4096))) && all(lessThan(corner, ivec2(4096))));
        ASSUME(all(greaterThanEqual(size, ivec2(0))) && all(lessThan(size, ivec2(0x1000000))));
        if (all(greaterThanEqual(at, corner)) && all(lessThan(at, corner + size))) {
            ivec2 inside = (at - corner) % 16;
            uint texel = src[s * 256 + inside.y * 16 + inside.x];
            if (texel >> 24 != 0u) colour = texel;
        }
    }
    dst[i] = colour;
}
