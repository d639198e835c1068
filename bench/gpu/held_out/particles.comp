// Moves particles, which bounce off the walls of a box.
// groups: 2048
// buffer: float 2M random -1 1
// buffer: float 2M
// push: 0.05, 0.8, 4
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { float before[]; };
layout(binding = 1) writeonly buffer Target { float after[]; };
layout(push_constant) uniform Job { float interval, bounce; uint steps; };

void main() {
    uint at = gl_GlobalInvocationID.x * 8;
    float state[8];
    for (uint i = 0; i < 8; i++) state[i] = before[at + i];
    for (uint s = 0; s < steps; s++) {
        state[5] -= 9.8 * interval;
        for (uint axis = 0; axis < 3; axis++) {
            state[axis] += state[4 + axis] * interval;
            if (abs(state[axis]) > 4.0) state[4 + axis] *= -bounce;
        }
        state[7] -= interval;
    }
    for (uint i = 0; i < 8; i++) after[at + i] = state[i];
}
