// What a driver does by itself: each rewrite is timed as written plainly and as done by hand.
// groups: 4096
// buffer: uint32 1M random
// buffer: uint32 1M
// push: 64, 77
// variants: O0
// repeats: 1
// form: invariant_plain -DTRICK=0 -DBY_HAND=0
// form: invariant_by_hand -DTRICK=0 -DBY_HAND=1
// form: unroll_plain -DTRICK=1 -DBY_HAND=0
// form: unroll_by_hand -DTRICK=1 -DBY_HAND=1
// form: unswitch_plain -DTRICK=2 -DBY_HAND=0
// form: unswitch_by_hand -DTRICK=2 -DBY_HAND=1
// form: strength_plain -DTRICK=3 -DBY_HAND=0
// form: strength_by_hand -DTRICK=3 -DBY_HAND=1
// form: shared_sum_plain -DTRICK=4 -DBY_HAND=0
// form: shared_sum_by_hand -DTRICK=4 -DBY_HAND=1
// form: uniform_part_plain -DTRICK=5 -DBY_HAND=0
// form: uniform_part_by_hand -DTRICK=5 -DBY_HAND=1
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Job { uint rounds, k; };

uint mixed(uint x) {
    x = (x * 77u ^ x >> 9) * 91u;
    return (x ^ x >> 7) * 35u ^ x >> 3;
}

void main() {
    const uint own = source[gl_GlobalInvocationID.x], other = own * own;
    uint x = own;
#if TRICK == 0
    const uint invariant_part = mixed(own);
    for (uint i = 0; i < rounds; ++i) x = x * 3u ^ (BY_HAND != 0 ? invariant_part : mixed(own));
#elif TRICK == 1
    for (uint i = 0; i < rounds; i += 8u) {
#if BY_HAND
#define STEP(j) x = x * 3u ^ own >> j * j / 2u;
        STEP(0u) STEP(1u) STEP(2u) STEP(3u) STEP(4u) STEP(5u) STEP(6u) STEP(7u)
#else
        for (uint j = 0; j < 8u; ++j) x = x * 3u ^ own >> j * j / 2u;
#endif
    }
#elif TRICK == 2 && BY_HAND
    if (k > 5u) for (uint i = 0; i < rounds; ++i) x = mixed(x);
    else for (uint i = 0; i < rounds; ++i) x = mixed(x + i) + own;
#elif TRICK == 2
    for (uint i = 0; i < rounds; ++i) x = k > 5u ? mixed(x) : mixed(x + i) + own;
#elif TRICK == 3
    for (uint i = 0, at = other; i < rounds; ++i, at += own) x = x * 3u ^ (BY_HAND != 0 ? at : other + i * own);
#elif TRICK == 4
    for (uint i = 0; i < rounds; ++i) {
        const uint both = x + own + i;
        x = BY_HAND != 0 ? (both + k) * (both + other) ^ both + 9u
                         : (x + k + own + i) * (own + other + i + x) ^ i + 9u + own + x;
    }
#else
    // By hand, the work differs by lane. The gap is what a scalar unit saves.
    for (uint i = 0; i < rounds; ++i) x = x * 3u ^ mixed(i + (BY_HAND != 0 ? own : k));
#endif
    target[gl_GlobalInvocationID.x] = x;
}
