// Multiplies a matrix of half floats by a batch of vectors, with a loop that its author unrolled by hand.
// groups: 2048
// buffer: float16 4M random -1 1
// buffer: float 8192 random -1 1
// buffer: float 8192
// push: 2048, 2048
// constants: 4
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint BATCH = 1;
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Parameters { uint k, m; } p;

shared float of_subgroup[BATCH][16];

void accumulate(inout float total[BATCH], uint row, uint column, bool is_last) {
    [[unroll]] for (uint n = 0; n < BATCH; n++) {
        bool has_second = !is_last || column + 1 < p.k;
        total[n] = fma(float(a[row * p.k + column]), b[n * p.k + column], total[n]);
        if (has_second) total[n] = fma(float(a[row * p.k + column + 1]), b[n * p.k + column + 1], total[n]);
    }
}

void main() {
    uint row = gl_WorkGroupID.x, rounds = (p.k - 2 * gl_LocalInvocationID.x + 127) / 128;
    float total[BATCH];
    for (uint n = 0; n < BATCH; n++) total[n] = 0;

    uint i = 0;
    while (i + 4 < rounds) {
        [[unroll]] for (uint u = 0; u < 4; u++) accumulate(total, row, 128 * i++ + 2 * gl_LocalInvocationID.x, false);
    }
    while (i < rounds) accumulate(total, row, 128 * i++ + 2 * gl_LocalInvocationID.x, true);

    [[unroll]] for (uint n = 0; n < BATCH; n++) {
        float sum = subgroupAdd(total[n]);
        if (subgroupElect()) of_subgroup[n][gl_SubgroupID] = sum;
    }
    barrier();
    if (gl_LocalInvocationID.x < BATCH) {
        float sum = 0;
        for (uint s = 0; s < gl_NumSubgroups; s++) sum += of_subgroup[gl_LocalInvocationID.x][s];
        c[gl_LocalInvocationID.x * p.m + row] = sum;
    }
}
