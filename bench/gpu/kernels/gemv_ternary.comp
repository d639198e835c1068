// A matrix of 2-bit weights, in blocks of 256, times a vector.
// groups: 2048
// buffer: float16 2162688 random -0.25 0.25
// buffer: float 4096 random -1 1
// buffer: float 4096
// push: 16
// constants: 2
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 32) in;
layout(constant_id = 0) const uint ROWS = 1;
struct Block { uint8_t weights[64]; float16_t scale; };
layout(binding = 0) readonly buffer Matrix { Block matrix[]; };
layout(binding = 1) readonly buffer Input { float activations[]; };
layout(binding = 2) writeonly buffer Output { float results[]; };
layout(push_constant) uniform Shape { uint blocks_per_row; };

float totals[ROWS];
shared float lanes[ROWS][32];

void main() {
    const uint lane = gl_LocalInvocationID.x, part = lane % 16;
    [[unroll]] for (uint r = 0; r < ROWS; ++r) totals[r] = 0.0;
    for (uint b = lane / 16; b < blocks_per_row; b += 2) {
        [[unroll]] for (uint r = 0; r < ROWS; ++r) {
            const uint block = (gl_WorkGroupID.x * ROWS + r) * blocks_per_row + b;
            const float scale = float(matrix[block].scale);
            [[unroll]] for (uint j = 0; j < 4; ++j) {
                const uint packed = uint(matrix[block].weights[part * 4 + j]);
                [[unroll]] for (uint shift = 0; shift < 4; ++shift) {
                    const float weight = float(int((packed >> (2 * shift)) & 3) - 1) * scale;
                    totals[r] = fma(weight, activations[b * 256 + shift * 64 + part * 4 + j], totals[r]);
                }
            }
        }
    }
    [[unroll]] for (uint r = 0; r < ROWS; ++r) lanes[r][lane] = totals[r];
    barrier();
    if (lane < ROWS) {
        float total = 0.0;
        [[unroll]] for (uint i = 0; i < 32; ++i) total += lanes[lane][i];
        results[gl_WorkGroupID.x * ROWS + lane] = total;
    }
}
