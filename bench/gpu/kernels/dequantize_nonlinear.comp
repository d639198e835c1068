// Expands 4-bit weights through a table of sixteen levels.
// groups: 1024
// buffer: uint32 256K random
// buffer: float 64K random 0.001 0.02
// buffer: float16 2M
#version 450
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Packed { uint weights[]; };
layout(binding = 1) readonly buffer Scales { float scales[]; };
layout(binding = 2) writeonly buffer Expanded { float16_t values[]; };

const int LEVELS[16] = int[](-120, -96, -75, -57, -42, -29, -17, -6, 3, 14, 26, 40, 56, 74, 95, 121);

void main() {
    uint i = gl_GlobalInvocationID.x;
    for (uint k = 0; k < 8; k++)
        values[8 * i + k] = float16_t(scales[i / 4] * float(LEVELS[(weights[i] >> (4 * k)) & 0xF]));
}
