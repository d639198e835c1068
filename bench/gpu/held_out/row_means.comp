// The mean and the largest value of each row of a matrix.
// groups: 2048
// buffer: float 4M random -1 1
// buffer: float 4096
// push: 2048
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { float matrix[]; };
layout(binding = 1) writeonly buffer Target { vec2 results[]; };
layout(push_constant) uniform Job { uint columns; };

shared vec2 partial[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    vec2 own = vec2(0, -1e30);
    for (uint c = lane; c < columns; c += 64) {
        float value = matrix[gl_WorkGroupID.x * columns + c];
        own = vec2(own.x + value, max(own.y, value));
    }
    partial[lane] = own;
    for (uint step = 32; step > 0; step /= 2) {
        barrier();
        if (lane < step) partial[lane] = vec2(partial[lane].x + partial[lane + step].x, max(partial[lane].y, partial[lane + step].y));
    }
    if (lane == 0) results[gl_WorkGroupID.x] = vec2(partial[0].x / float(columns), partial[0].y);
}
