// The length of the contour in each cell, from a table of edges.
// groups: 4096
// buffer: float 520K random -1 1
// buffer: float 512K
// push: 1024
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { float heights[]; };
layout(binding = 1) writeonly buffer Target { float lengths[]; };
layout(push_constant) uniform Job { uint pitch; };

const int EDGES[16][2] = {{0, 0}, {3, 0}, {0, 1}, {3, 1}, {1, 2}, {3, 0}, {0, 2}, {3, 2},
                          {2, 3}, {0, 2}, {0, 1}, {1, 2}, {1, 3}, {0, 1}, {3, 0}, {0, 0}};
const vec2 CORNERS[4] = {vec2(0, 0), vec2(1, 0), vec2(1, 1), vec2(0, 1)};

void main() {
    uint i = gl_GlobalInvocationID.x, inside = 0;
    float h[4] = {heights[i], heights[i + 1], heights[i + pitch + 1], heights[i + pitch]};
    for (int c = 0; c < 4; c++) inside |= h[c] > 0.0 ? 1u << c : 0u;
    vec2 ends[2];
    for (int end = 0; end < 2; end++) {
        int from = EDGES[inside][end], to = (from + 1) % 4;
        ends[end] = mix(CORNERS[from], CORNERS[to], abs(h[from]) / (abs(h[from]) + abs(h[to]) + 0.001));
    }
    lengths[i] = distance(ends[0], ends[1]);
}
