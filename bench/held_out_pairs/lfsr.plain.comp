// Steps the NES noise channel's shift register eight times, and gives the parity of the result.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, state = src[i] & 0x7FFFu, parity = 0u;
    for (int k = 0; k < 8; k++) {
        uint feedback = (state & 1u) ^ ((state >> 1) & 1u);
        state = (state >> 1) | (feedback << 14);
    }
    for (int b = 0; b < 15; b++) parity ^= (state >> b) & 1u;
    dst[i] = state | parity << 16;
}
