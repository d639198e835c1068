// Lookups in a table of SIZE words, by where it lives, and by whether the lanes agree on the index.
// groups: 4096
// buffer: uint32 1M random
// buffer: uint32 1M
// uniform: 0, 761, 522, 283, 44, 805, 566, 327, 88, 849, 610, 371, 132, 893, 654, 415
// push: 32
// variants: O0
// repeats: 1
// form: constant_4_divergent -DPLACE=0 -DSIZE=4 -DUNIFORM=0
// form: constant_16_divergent -DPLACE=0 -DSIZE=16 -DUNIFORM=0
// form: constant_16_uniform -DPLACE=0 -DSIZE=16 -DUNIFORM=1
// form: constant_256_divergent -DPLACE=0 -DSIZE=256 -DUNIFORM=0
// form: constant_256_uniform -DPLACE=0 -DSIZE=256 -DUNIFORM=1
// form: shared_4_divergent -DPLACE=1 -DSIZE=4 -DUNIFORM=0
// form: shared_16_divergent -DPLACE=1 -DSIZE=16 -DUNIFORM=0
// form: shared_16_uniform -DPLACE=1 -DSIZE=16 -DUNIFORM=1
// form: shared_256_divergent -DPLACE=1 -DSIZE=256 -DUNIFORM=0
// form: shared_256_uniform -DPLACE=1 -DSIZE=256 -DUNIFORM=1
// form: buffer_4_divergent -DPLACE=2 -DSIZE=4 -DUNIFORM=0
// form: buffer_16_divergent -DPLACE=2 -DSIZE=16 -DUNIFORM=0
// form: buffer_16_uniform -DPLACE=2 -DSIZE=16 -DUNIFORM=1
// form: buffer_256_divergent -DPLACE=2 -DSIZE=256 -DUNIFORM=0
// form: buffer_256_uniform -DPLACE=2 -DSIZE=256 -DUNIFORM=1
// form: uniform_block_4_divergent -DPLACE=3 -DSIZE=4 -DUNIFORM=0
// form: uniform_block_16_divergent -DPLACE=3 -DSIZE=16 -DUNIFORM=0
// form: uniform_block_16_uniform -DPLACE=3 -DSIZE=16 -DUNIFORM=1
// form: scratch_4_divergent -DPLACE=4 -DSIZE=4 -DUNIFORM=0
// form: scratch_16_divergent -DPLACE=4 -DSIZE=16 -DUNIFORM=0
// form: scratch_16_uniform -DPLACE=4 -DSIZE=16 -DUNIFORM=1
// form: scratch_256_divergent -DPLACE=4 -DSIZE=256 -DUNIFORM=0
// form: scratch_256_uniform -DPLACE=4 -DSIZE=256 -DUNIFORM=1
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(binding = 2) uniform Block { uvec4 block[4]; };
layout(push_constant) uniform Job { uint rounds; };

#define ENTRY(i) (((i) * 2654435761u ^ (i) * (i) * 40503u) >> 5)
#define LIST4(i) ENTRY(i), ENTRY(i + 1u), ENTRY(i + 2u), ENTRY(i + 3u)
#define LIST16(i) LIST4(i), LIST4(i + 4u), LIST4(i + 8u), LIST4(i + 12u)
#define LIST64(i) LIST16(i), LIST16(i + 16u), LIST16(i + 32u), LIST16(i + 48u)
#if SIZE == 4
const uint table[] = {LIST4(1u)};
#elif SIZE == 16
const uint table[] = {LIST16(1u)};
#else
const uint table[] = {LIST64(1u), LIST64(65u), LIST64(129u), LIST64(193u)};
#endif
shared uint staged[SIZE];

void main() {
    const uint own = source[gl_GlobalInvocationID.x], lane = gl_LocalInvocationID.x;
#if PLACE == 1
    if (lane < SIZE) staged[lane] = table[lane];
    barrier();
#elif PLACE == 4
    uint scratch[SIZE];
    for (uint i = 0; i < SIZE; ++i) scratch[i] = own * i;
#endif
    uint x = UNIFORM != 0 ? gl_WorkGroupID.x : own, sum = own;
    for (uint i = 0; i < rounds; ++i) {
        x = x * 1664525u + 1013904223u;
        const uint at = (x >> 20) % SIZE;
#if PLACE == 0
        sum += table[at];
#elif PLACE == 1
        sum += staged[at];
#elif PLACE == 2
        sum += source[at];
#elif PLACE == 3
        sum += block[at / 4u][at % 4u];
#else
        sum += scratch[at];
#endif
    }
    target[gl_GlobalInvocationID.x] = sum;
}
