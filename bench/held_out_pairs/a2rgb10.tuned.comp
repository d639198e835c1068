// Unpacks a signed 10-10-10-2 vertex normal to 16-bit integers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
void main() {
    uint i = gl_GlobalInvocationID.x, to = i << 1;
    int w = int(src[i]);
    dst[to] = uint(bitfieldInsert(bitfieldExtract(w, 0, 10), bitfieldExtract(w, 10, 10), 16, 16));
    dst[to + 1u] = uint(bitfieldInsert(bitfieldExtract(w, 20, 10), w >> 30, 16, 16));
}
