// Copies a window of a surface that is stored in tiles, of a size that the job sets, to rows.
// needs: --hoist
// job: 100, 5, 3, 3, 2, 120
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { uint width, left, top, log_across, log_down, surface_width; } job;

void main() {
    ASSUME(job.width >= 16u && job.width <= 256u && job.left < 64u && job.top < 64u);
    ASSUME(job.log_across <= 5u && job.log_down <= 5u && job.surface_width <= 320u);
    ASSUME(gl_GlobalInvocationID.x < 0x1000000u);
    uint i = gl_GlobalInvocationID.x, x = job.left + i % job.width, y = job.top + i / job.width;
    uint across = 1u << job.log_across, down = 1u << job.log_down;
    uint tiles = (job.surface_width + across - 1u) / across;
    uint tile = y / down * tiles + x / across;
    dst[i] = src[tile * across * down + y % down * across + x % across];
}
