// Dequantizes 8x8 blocks in zigzag order, and transforms them by rows and then by columns.
// groups: 4096
// buffer: int16 1M random -30 30
// buffer: int32 64 random 1 6
// buffer: float 1M
#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 64, local_size_y = 4) in;
layout(binding = 0) readonly buffer Coefficients { int16_t coefficients[]; };
layout(binding = 1) readonly buffer Quantizer { int quantizer[64]; };
layout(binding = 2) writeonly buffer Pixels { float pixels[]; };

const uint ZIGZAG[64] = {
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7,
    14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46,
    53, 60, 61, 54, 47, 55, 62, 63
};
const float COSINES[9] = {0.5, 0.490393, 0.461940, 0.415735, 0.353553, 0.277785, 0.191342, 0.097545, 0.0};
shared float block[4][64], rows[4][64];

float basis(uint x, uint u) {
    if (u == 0) return COSINES[4];
    uint angle = (2 * x + 1) * u % 32;
    if (angle > 16) angle = 32 - angle;
    return angle > 8 ? -COSINES[16 - angle] : COSINES[angle];
}

void main() {
    uint i = gl_LocalInvocationID.x, b = gl_LocalInvocationID.y, at = (gl_WorkGroupID.x * 4 + b) * 64 + i;
    block[b][ZIGZAG[i]] = float(int(coefficients[at]) * quantizer[i]);
    barrier();
    float sum = 0.0;
    for (uint u = 0; u < 8; u++) sum += block[b][i / 8 * 8 + u] * basis(i % 8, u);
    rows[b][i] = sum;
    barrier();
    sum = 0.0;
    for (uint v = 0; v < 8; v++) sum += rows[b][v * 8 + i % 8] * basis(i / 8, v);
    pixels[at] = clamp(sum + 128.0, 0.0, 255.0);
}
