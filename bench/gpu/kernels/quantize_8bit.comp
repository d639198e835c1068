// Quantizes blocks of 32 floats to bytes and a scale. An invocation keeps its block in an array.
// groups: 1024
// buffer: float 2M random -4 4
// buffer: int8 2M
// buffer: float 64K
#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Floats { float source[]; };
layout(binding = 1) writeonly buffer Bytes { int8_t quantized[]; };
layout(binding = 2) writeonly buffer Scales { float scales[]; };

void main() {
    uint block = gl_GlobalInvocationID.x;
    float values[32];
    float largest = 0.0;
    for (int i = 0; i < 32; i++) {
        values[i] = source[block * 32 + i];
        largest = max(largest, abs(values[i]));
    }
    float inverse = largest != 0.0 ? 127.0 / largest : 0.0;
    scales[block] = largest / 127.0;
    for (int i = 0; i < 32; i++) quantized[block * 32 + i] = int8_t(int(roundEven(values[i] * inverse)));
}
