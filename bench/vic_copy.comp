// The yardstick of whittle-bench-vic: a copy in units of 16 bytes.
#version 450

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint UNITS = 1u;  // for each invocation
layout(binding = 0, std430) readonly restrict buffer From { uvec4 from[]; };
layout(binding = 1, std430) writeonly restrict buffer To { uvec4 to[]; };

void main() {
    uint first = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 128u * UNITS + gl_LocalInvocationID.x;
    uvec4 units[UNITS];
    for (uint i = 0u; i < UNITS; ++i) units[i] = from[first + i * 128u];
    for (uint i = 0u; i < UNITS; ++i) to[first + i * 128u] = units[i];
}
