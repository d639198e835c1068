// Draws up to eight keyed sprites on a 256-pixel-wide screen, later over earlier.
// job: 5, 0, 0, 0,  -8, -4, 300, 70000,  16, 0, 64, 60000,  -20, 1, 120, 2,  100, -3, 150, 50000,  60, 2, 90, 40000
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { int count; ivec4 sprites[8]; } job;

void main() {
    uint i = gl_GlobalInvocationID.x, colour = 0xFF202020u;
    uvec2 at = uvec2(i & 255u, i >> 8);
    for (int s = job.count - 1; s >= 0; s--) {
        uvec4 sprite = uvec4(job.sprites[s]);
        uvec2 inside = at - sprite.xy;
        if (all(lessThan(inside, sprite.zw))) {
            uint texel = src[uint(s) << 8 | (inside.y & 15u) << 4 | (inside.x & 15u)];
            if (texel > 0xFFFFFFu) {
                colour = texel;
                break;
            }
        }
    }
    dst[i] = colour;
}
