// Multiplies a matrix of 4-bit blocks by a few vectors. A workgroup makes ROWS rows.
// groups: 1024
// buffer: float16 2304K random -0.5 0.5
// buffer: float 8192 random -1 1
// buffer: float 8192
// push: 2048, 4096
// constants: 64, 4, 2
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require

layout(constant_id = 0) const uint THREADS = 32;
layout(constant_id = 1) const uint ROWS = 1;
layout(constant_id = 2) const uint VECTORS = 1;
layout(local_size_x_id = 0) in;

struct Block { float16_t scale; uint8_t nibbles[16]; };
layout(binding = 0) readonly buffer Matrix { Block blocks[]; };
layout(binding = 1) readonly buffer Vectors { float x[]; };
layout(binding = 2) writeonly buffer Results { float y[]; };
layout(push_constant) uniform Shape { uint columns, rows; } shape;

shared float partial[VECTORS][ROWS][THREADS];

void main() {
    const uint lane = gl_LocalInvocationID.x, first_row = gl_WorkGroupID.x * ROWS;
    float sums[VECTORS][ROWS];
    [[unroll]] for (uint v = 0; v < VECTORS; ++v)
        [[unroll]] for (uint r = 0; r < ROWS; ++r) sums[v][r] = 0.0;

    for (uint column = lane * 8; column < shape.columns; column += THREADS * 8) {
        const uint at = column % 32 / 2;
        [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
            [[unroll]] for (uint r = 0; r < ROWS; ++r) {
                const uint block = ((first_row + r) * shape.columns + column) / 32;
                float sum = 0.0;
                [[unroll]] for (uint k = 0; k < 4; ++k) {
                    const uint pair = uint(blocks[block].nibbles[at + k]);
                    sum += (float(pair & 15) - 8.0) * x[v * shape.columns + column + 2 * k];
                    sum += (float(pair >> 4) - 8.0) * x[v * shape.columns + column + 2 * k + 1];
                }
                sums[v][r] += sum * float(blocks[block].scale);
            }
        }
    }

    [[unroll]] for (uint v = 0; v < VECTORS; ++v)
        [[unroll]] for (uint r = 0; r < ROWS; ++r) partial[v][r][lane] = sums[v][r];
    barrier();
    [[unroll]] for (uint step = THREADS / 2; step > 0; step >>= 1) {
        if (lane < step) {
            [[unroll]] for (uint v = 0; v < VECTORS; ++v)
                [[unroll]] for (uint r = 0; r < ROWS; ++r) partial[v][r][lane] += partial[v][r][lane + step];
        }
        barrier();
    }
    if (lane == 0) {
        [[unroll]] for (uint v = 0; v < VECTORS; ++v)
            [[unroll]] for (uint r = 0; r < ROWS; ++r) y[v * shape.rows + first_row + r] = partial[v][r][0];
    }
}
