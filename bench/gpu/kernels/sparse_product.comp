// A sparse matrix, whose rows have different lengths, times a vector.
// groups: 1024
// buffer: uint32 128K random 1 16
// buffer: uint32 2M random 0 65535
// buffer: float16 2M random -1 1
// buffer: float 64K random -1 1
// buffer: float 128K
// push: 131072
#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Lengths { uint lengths[]; };
layout(binding = 1) readonly buffer Columns { uint columns[]; };
layout(binding = 2) readonly buffer Entries { float16_t entries[]; };
layout(binding = 3) readonly buffer X { float x[]; };
layout(binding = 4) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Shape { uint rows; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows) return;
    float sum = 0.0;
    for (uint k = 0; k < lengths[row]; ++k) sum += float(entries[k * rows + row]) * x[columns[k * rows + row]];
    y[row] = sum;
}
