// Blends four premultiplied layers, each with its own mode.
// groups: 2048
// buffer: uint32 1M random
// buffer: uint32 256K
// push: 0, 1, 2, 0
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint layers[]; };
layout(binding = 1) writeonly buffer Target { uint pixels[]; };
layout(push_constant) uniform Job { uint modes[4]; };

uvec4 unpack(uint pixel) { return uvec4(pixel, pixel >> 8, pixel >> 16, pixel >> 24) & 255u; }

void main() {
    uvec4 below = uvec4(0);
    for (uint l = 0; l < 4; l++) {
        uvec4 above = unpack(layers[l * 262144 + gl_GlobalInvocationID.x]);
        if (modes[l] == 0) below = (above * above.a + below * (255 - above.a)) / 255;
        else if (modes[l] == 1) below = above * below / 255;
        else below = min(above + below, 255u);
    }
    pixels[gl_GlobalInvocationID.x] = below.r | below.g << 8 | below.b << 16 | below.a << 24;
}
