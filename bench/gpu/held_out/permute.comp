// Copies a tensor with its four axes in another order.
// groups: 8192
// buffer: float 1M random -1 1
// buffer: float 1M
// push: 16, 32, 64, 32, 2048, 1, 32, 32768
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };
layout(push_constant) uniform Job { uint sizes[4], strides[4]; };

void main() {
    uint rest = gl_GlobalInvocationID.x, at = 0;
    for (int axis = 0; axis < 4; axis++) {
        at += rest % sizes[axis] * strides[axis];
        rest /= sizes[axis];
    }
    target[gl_GlobalInvocationID.x] = source[at];
}
