// A matrix of indices into a codebook, which each workgroup first copies to shared memory, times a vector.
// groups: 2048
// buffer: uint32 1M random
// buffer: float 4096 random -1 1
// buffer: float 2048
// push: 512
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Codes { uint codes[]; };
layout(binding = 1) readonly buffer Vector { vec4 x[]; };
layout(binding = 2) writeonly buffer Result { float y[]; };
layout(push_constant) uniform Row { uint words; } row;

const uint CODEBOOK[64] = {
    0xe09010e0, 0x48e09090, 0x104848e0, 0x48484810, 0xe0484810, 0x48109048, 0xe04810e0, 0xe090e010,
    0x48489010, 0x90e090e0, 0x10901090, 0x10909090, 0x9048e0e0, 0x90e04848, 0xe0e04848, 0x109010e0,
    0x10904890, 0xe0e0e048, 0xe090e0e0, 0xe0489090, 0xe090e010, 0x9090e090, 0x48e01010, 0xe0489010,
    0x48e010e0, 0x9048e010, 0x48e09048, 0x9090e0e0, 0x10104890, 0x90909010, 0xe0909048, 0x101090e0,
    0x104810e0, 0xe0e0e0e0, 0xe04890e0, 0x109010e0, 0x90e09048, 0x48e0e090, 0x48e01010, 0x48901010,
    0x1090e010, 0xe0e01010, 0x10481048, 0x90e04848, 0x48e04810, 0x481010e0, 0x10901010, 0xe04810e0,
    0x1090e0e0, 0x90901048, 0x90489048, 0x90104890, 0x90484890, 0xe0e04848, 0x10901010, 0x1010e048,
    0xe0e0e090, 0x1010e010, 0x48e04810, 0x10e04848, 0xe0904890, 0x9090e0e0, 0x489090e0, 0x90104848
};
shared uint codebook[64];
shared float sums[32];

void load_codebook() {
    [[unroll]] for (uint i = 0; i < CODEBOOK.length(); i += gl_WorkGroupSize.x)
        codebook[i + gl_LocalInvocationIndex] = CODEBOOK[i + gl_LocalInvocationIndex];
    barrier();
}

void main() {
    load_codebook();
    float sum = 0.0;
    for (uint w = gl_LocalInvocationIndex; w < row.words; w += 32) {
        uint word = codes[gl_WorkGroupID.x * row.words + w];
        [[unroll]] for (uint k = 0; k < 2; k++) {
            uint code = word >> (16 * k);
            vec4 entry = unpackUnorm4x8(codebook[code & 63]);
            vec4 signs = vec4((code & 64) != 0 ? -1.0 : 1.0, (code & 128) != 0 ? -1.0 : 1.0,
                              (code & 256) != 0 ? -1.0 : 1.0, (code & 512) != 0 ? -1.0 : 1.0);
            sum += dot(entry * signs, x[2 * w + k]) * (0.5 + float((code >> 10) & 63)) * 0.03125;
        }
    }
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex != 0) return;
    for (uint i = 1; i < 32; i++) sum += sums[i];
    y[gl_WorkGroupID.x] = sum;
}
