// Normalizes each row to a mean of 0 and a variance of 1, and applies a gain and a bias.
// groups: 2048
// buffer: float 2M random -2 3
// buffer: float 2048 random 0.5 1.5
// buffer: float 2M
// push: 1024, 0.00001
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { float x[]; };
layout(binding = 1) readonly buffer Affine { vec2 affine[]; };
layout(binding = 2) writeonly buffer Out { float y[]; };
layout(push_constant) uniform Push { uint width; float epsilon; } push;

shared vec2 moments[256];

void main() {
    uint tid = gl_LocalInvocationID.x, row = gl_WorkGroupID.x;
    moments[tid] = vec2(0.0);
    for (uint i = tid; i < push.width; i += 256) {
        moments[tid].x += x[row * push.width + i];
        moments[tid].y += x[row * push.width + i] * x[row * push.width + i];
    }
    barrier();
    for (uint s = 128; s > 0; s /= 2) {
        if (tid < s) moments[tid] += moments[tid + s];
        barrier();
    }
    float mean = moments[0].x / push.width;
    float spread = inversesqrt(moments[0].y / push.width - mean * mean + push.epsilon);
    for (uint i = tid; i < push.width; i += 256)
        y[row * push.width + i] = (x[row * push.width + i] - mean) * spread * affine[i].x + affine[i].y;
}
