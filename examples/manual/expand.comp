// Expands a 5-bit channel to 8 bits.
#version 450
#include <whittle/assume.glsl>
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    uint red = source[i] % 32u;
    target[i] = min(red * 255u / 31u, 255u);
}
