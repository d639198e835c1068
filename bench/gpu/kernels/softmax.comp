// The softmax of each row, which caches the first values of an invocation in an array.
// groups: 2048
// buffer: float 2M random -8 8
// buffer: float 2M
// push: 1000, 0.125
// constants: 128
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(constant_id = 0) const uint GROUP = 32;
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) writeonly buffer Chances { float chances[]; };
layout(push_constant) uniform Parameters { uint columns; float scale; } p;

shared float scratch[GROUP];

float across_group(float value, bool is_sum) {
    const uint t = gl_LocalInvocationID.x;
    scratch[t] = value;
    barrier();
    [[unroll]] for (uint s = GROUP / 2; s > 0; s >>= 1) {
        if (t < s) scratch[t] = is_sum ? scratch[t] + scratch[t + s] : max(scratch[t], scratch[t + s]);
        barrier();
    }
    value = scratch[0];
    barrier();
    return value;
}

void row(uint rounds) {
    const uint base = gl_WorkGroupID.x * p.columns;
    float cache[16], largest = -1e30, sum = 0.0;
    [[unroll]] for (uint i = 0; i < rounds; i++) {
        const uint column = i * GROUP + gl_LocalInvocationID.x;
        cache[i] = column < p.columns ? logits[base + column] * p.scale : -1e30;
        largest = max(largest, cache[i]);
    }
    largest = across_group(largest, false);
    [[unroll]] for (uint i = 0; i < rounds; i++) {
        if (i * GROUP + gl_LocalInvocationID.x >= p.columns) break;
        cache[i] = exp(cache[i] - largest);
        sum += cache[i];
    }
    sum = across_group(sum, true);
    [[unroll]] for (uint i = 0; i < rounds; i++) {
        const uint column = i * GROUP + gl_LocalInvocationID.x;
        if (column < p.columns) chances[base + column] = cache[i] / sum;
    }
}

void main() {
    const uint rounds = (p.columns + GROUP - 1) / GROUP;
    if (rounds > 8) row(16);
    else if (rounds > 2) row(8);
    else row(2);
}
