// A matrix product in which an invocation keeps a tile of sums, whose size the host specializes.
// groups: 16 32
// buffer: float 512K random -1 1
// buffer: float 512K random -1 1
// buffer: float 2M
// push: 1024, 256
// constants: 8, 4, 16
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint TM = 4;
layout(constant_id = 1) const uint TN = 2;
layout(constant_id = 2) const uint BK = 8;
const uint BM = 8 * TM, BN = 16 * TN, STRIDE = BK + 1;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Shape { uint m, k; } shape;

shared float near_a[BM * STRIDE];
shared float near_b[BN * STRIDE];

void main() {
    const uint t = gl_LocalInvocationID.x, tr = t % 8, tc = t / 8;
    float sums[TM * TN], column[TM];
    [[unroll]] for (uint i = 0; i < TM * TN; i++) sums[i] = 0.0;

    for (uint start = 0; start < shape.k; start += BK) {
        [[unroll]] for (uint r = 0; r < BM; r += 128 / BK)
            near_a[(r + t / BK) * STRIDE + t % BK] = a[(gl_WorkGroupID.x * BM + r + t / BK) * shape.k + start + t % BK];
        [[unroll]] for (uint r = 0; r < BN; r += 128 / BK)
            near_b[(r + t / BK) * STRIDE + t % BK] = b[(gl_WorkGroupID.y * BN + r + t / BK) * shape.k + start + t % BK];
        barrier();
        [[unroll]] for (uint k = 0; k < BK; k++) {
            [[unroll]] for (uint i = 0; i < TM; i++) column[i] = near_a[(tr * TM + i) * STRIDE + k];
            [[unroll]] for (uint j = 0; j < TN; j++) {
                const float factor = near_b[(tc * TN + j) * STRIDE + k];
                [[unroll]] for (uint i = 0; i < TM; i++) sums[j * TM + i] = fma(column[i], factor, sums[j * TM + i]);
            }
        }
        barrier();
    }
    [[unroll]] for (uint j = 0; j < TN; j++)
        [[unroll]] for (uint i = 0; i < TM; i++)
            c[(gl_WorkGroupID.y * BN + tc * TN + j) * shape.m + gl_WorkGroupID.x * BM + tr * TM + i] = sums[j * TM + i];
}
