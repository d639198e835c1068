// Finds the best of 64 offsets for each 8x8 block, and gives up on an offset once it is clearly bad.
// groups: 64 64
// buffer: uint32 70000 random
// buffer: uint32 70000 random
// buffer: uint32 4096
// push: 520, 4800
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Current { uint current[]; };
layout(binding = 1) readonly buffer Previous { uint previous[]; };
layout(binding = 2) writeonly buffer Vectors { uint vectors[]; };
layout(push_constant) uniform Search { uint pitch, hopeless; };
shared uint best;

#define BYTE(words, at) int((words[(at) / 4] >> ((at) % 4 * 8)) & 0xFF)

void main() {
    if (gl_LocalInvocationIndex == 0) best = 0xFFFFFFFF;
    barrier();
    uint origin = gl_WorkGroupID.y * 8 * pitch + gl_WorkGroupID.x * 8;
    uint shifted = origin + gl_LocalInvocationID.y * pitch + gl_LocalInvocationID.x, error = 0;
    for (uint y = 0; y < 8 && error < hopeless; y++)
        for (uint x = 0; x < 8; x++)
            error += abs(BYTE(current, origin + y * pitch + x) - BYTE(previous, shifted + y * pitch + x));
    atomicMin(best, error << 6 | gl_LocalInvocationIndex);
    barrier();
    if (gl_LocalInvocationIndex == 0) vectors[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = best;
}
