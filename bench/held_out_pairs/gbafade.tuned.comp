// The GBA's brightness decrease on a BGR555 pixel.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, w = src[i], evy = min(bitfieldExtract(w, 16, 5), 16u);
    uint less = ((w & 0x7C1Fu) * evy & 0x7C1F0u) | ((w & 0x3E0u) * evy & 0x3E00u);
    dst[i] = (w & 0x7FFFu) - (less >> 4);
}
