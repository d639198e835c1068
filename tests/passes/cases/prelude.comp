#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Source { uint src[]; };
layout(binding = 1) buffer Target { uint dst[]; };
layout(binding = 2) uniform Job { uvec4 v; uint a, b, n; uint table[4]; } job;
#define ID gl_GlobalInvocationID.x
