// Converts video to RGBA, four pixels at a time, by the matrix of one of three standards.
// groups: 15 135
// buffer: uint32 777600 random
// buffer: uint32 2073600
// push: 1920, 1080, 1
#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer Planes { uint8_t planes[]; };
layout(binding = 1) writeonly buffer Pixels { uint pixels[]; };
layout(push_constant) uniform Frame { uint width, height, standard; } frame;

const ivec4 MATRICES[3] = {ivec4(409, 100, 208, 516), ivec4(459, 55, 136, 541), ivec4(430, 48, 167, 548)};

void main() {
    uint y = gl_GlobalInvocationID.y;
    for (uint k = 0; k < 4; k++) {
        uint x = gl_GlobalInvocationID.x * 4 + k, chroma = (frame.height + y / 2) * frame.width + x / 2 * 2;
        int luma = 298 * (int(uint(planes[y * frame.width + x])) - 16) + 128;
        int u = int(uint(planes[chroma])) - 128, v = int(uint(planes[chroma + 1])) - 128;
        ivec4 m = MATRICES[frame.standard];
        uvec3 rgb = uvec3(clamp(ivec3(luma + m.x * v, luma - m.y * u - m.z * v, luma + m.w * u) >> 8, 0, 255));
        pixels[y * frame.width + x] = rgb.r | rgb.g << 8 | rgb.b << 16 | 0xff000000u;
    }
}
