// Copies a window of a surface that is stored in tiles, of a size that the job sets, to rows.
// job: 42949673, 100, 5, 3, 3, 2, 7, 3, 480
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 2) uniform Job { uint reciprocal, width, left, top, log_across, log_down, x_mask, y_mask, stride; } job;

// reciprocal = ceil(2^32 / width), the masks are a tile's size less 1, and stride is the words in a row of tiles.
void main() {
    uint i = gl_GlobalInvocationID.x, row, low;
    umulExtended(i, job.reciprocal, row, low);
    uint x = job.left + i - row * job.width, y = job.top + row, column = x & job.x_mask, down = job.log_down;
    dst[i] = src[(y >> down) * job.stride + ((x - column) << down) + ((y & job.y_mask) << job.log_across) + column];
}
