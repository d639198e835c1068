// Each round moves sixteen bytes of the caches or of shared memory, in accesses of a given width.
// groups: 4096
// buffer: uint32 64K random
// buffer: uint32 4M
// push: 8
// variants: O0
// repeats: 1
// form: load_1 -DKIND=0 -DTYPE=uint8_t -DPARTS=16
// form: load_2 -DKIND=0 -DTYPE=uint16_t -DPARTS=8
// form: load_4 -DKIND=0 -DTYPE=uint -DPARTS=4
// form: load_8 -DKIND=0 -DTYPE=uvec2 -DPARTS=2
// form: load_16 -DKIND=0 -DTYPE=uvec4 -DPARTS=1
// form: store_1 -DKIND=1 -DTYPE=uint8_t -DPARTS=16
// form: store_2 -DKIND=1 -DTYPE=uint16_t -DPARTS=8
// form: store_4 -DKIND=1 -DTYPE=uint -DPARTS=4
// form: store_8 -DKIND=1 -DTYPE=uvec2 -DPARTS=2
// form: store_16 -DKIND=1 -DTYPE=uvec4 -DPARTS=1
// form: shared_1 -DKIND=2 -DTYPE=uint8_t -DPARTS=16
// form: shared_2 -DKIND=2 -DTYPE=uint16_t -DPARTS=8
// form: shared_4 -DKIND=2 -DTYPE=uint -DPARTS=4
// form: shared_8 -DKIND=2 -DTYPE=uvec2 -DPARTS=2
// form: shared_16 -DKIND=2 -DTYPE=uvec4 -DPARTS=1
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { TYPE source[]; };
layout(binding = 1) writeonly buffer Target { TYPE target[]; };
layout(push_constant) uniform Job { uint rounds; };
shared TYPE staged[256 * PARTS];

void main() {
    const uint id = gl_GlobalInvocationID.x;
    TYPE sum = source[id % 16384u];
#if KIND == 2
    [[unroll]] for (uint k = 0; k < PARTS; ++k) staged[k * 256u + id % 256u] = sum + TYPE(k);
    barrier();
#endif
    for (uint i = 0; i < rounds; ++i) {
        [[unroll]] for (uint k = 0; k < PARTS; ++k) {
#if KIND == 0
            sum += source[(id + 96u * i) % 16384u * PARTS + k];
#elif KIND == 1
            target[(id + 131072u * i) % 1048576u * PARTS + k] = TYPE(k + 1u);
#else
            sum += staged[(id + 33u * i) % 256u * PARTS + k];
#endif
        }
    }
#if KIND != 1
    target[id] = sum;
#endif
}
