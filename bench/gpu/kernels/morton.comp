// Copies a texture from Morton order to rows, and interleaves the bits with a loop.
// groups: 64 64
// buffer: uint32 1M random
// buffer: uint32 1M
// push: 1024
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Twiddled { uint twiddled[]; };
layout(binding = 1) writeonly buffer Linear { uint linear[]; };
layout(push_constant) uniform Texture { uint side; };

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    uint index = 0u;
    for (uint bit = 0u; bit < 12u; ++bit) {
        index |= ((at.x >> bit) & 1u) << (2u * bit);
        index |= ((at.y >> bit) & 1u) << (2u * bit + 1u);
    }
    uint texel = twiddled[index];
    linear[at.y * side + at.x] = (texel & 0xFF00FF00u) | (texel & 0xFFu) << 16 | (texel >> 16) & 0xFFu;
}
