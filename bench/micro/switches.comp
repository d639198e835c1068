// A switch of CASES cases in a hot loop. It takes the last two cases in turn, or each lane takes its own.
// groups: 4096
// buffer: uint32 1M random
// buffer: uint32 1M
// push: 63, 128
// repeats: 1
// form: uniform_4 -DCASES=4 -DLANE=0
// form: uniform_16 -DCASES=16 -DLANE=0
// form: uniform_32 -DCASES=32 -DLANE=0
// form: divergent_4 -DCASES=4 -DLANE=1
// form: divergent_16 -DCASES=16 -DLANE=1
// form: divergent_32 -DCASES=32 -DLANE=1
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Job { uint choice, rounds; };

#define ONE(n) case n: x = (x ^ x >> (n % 13 + 3)) * (2 * n + 77) + i; break;
#define FOUR(n) ONE((n)) ONE((n + 1)) ONE((n + 2)) ONE((n + 3))

void main() {
    uint x = source[gl_GlobalInvocationID.x];
    for (uint i = 0; i < rounds; i++) {
        switch ((LANE == 1 ? x >> 20 : choice - i / 64) % CASES) {
            FOUR(0)
#if CASES > 4
            FOUR(4) FOUR(8) FOUR(12)
#endif
#if CASES > 16
            FOUR(16) FOUR(20) FOUR(24) FOUR(28)
#endif
        }
    }
    target[gl_GlobalInvocationID.x] = x;
}
