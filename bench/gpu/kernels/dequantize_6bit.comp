// Expands blocks of 6-bit weights, whose low and high bits are stored apart, with a scale for every sixteen.
// groups: 8192
// buffer: float16 860160 random -0.01 0.01
// buffer: float 2M
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 64) in;
struct Block { uint8_t low[128]; uint8_t high[64]; int8_t scales[16]; float16_t scale; };
layout(binding = 0) readonly buffer Blocks { Block blocks[]; };
layout(binding = 1) writeonly buffer Values { float values[]; };

void main() {
    const uint b = gl_WorkGroupID.x, t = gl_LocalInvocationID.x;
    const uint8_t high = blocks[b].high[t];
    [[unroll]] for (uint k = 0; k < 4; k++) {
        const uint8_t byte = blocks[b].low[2 * t + k / 2];
        const uint8_t low = (k & 1) == 0 ? byte & uint8_t(15) : byte >> 4;
        const int8_t q = int8_t(low | (((high >> (2 * k)) & uint8_t(3)) << 4)) - int8_t(32);
        values[256 * b + 4 * t + k] = float(blocks[b].scale) * float(blocks[b].scales[t / 4]) * float(q);
    }
}
