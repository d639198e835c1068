// The median of each pixel's 3x3 neighbourhood, by a bubble sort that stops halfway.
// groups: 64 64
// buffer: uint32 256K random
// buffer: uint8 1M
// push: 1024, 1024
#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Source { uint8_t source[]; };
layout(binding = 1) writeonly buffer Target { uint8_t target[]; };
layout(push_constant) uniform Image { int width, height; };

void main() {
    int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    uint window[9];
    for (int i = 0; i < 9; i++)
        window[i] = uint(source[clamp(y + i / 3 - 1, 0, height - 1) * width + clamp(x + i % 3 - 1, 0, width - 1)]);
    for (int pass = 0; pass < 5; pass++) {
        for (int i = 0; i < 8 - pass; i++) {
            if (window[i] > window[i + 1]) {
                uint larger = window[i];
                window[i] = window[i + 1];
                window[i + 1] = larger;
            }
        }
    }
    target[y * width + x] = uint8_t(window[4]);
}
