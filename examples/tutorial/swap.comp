// Turns rows of BGRA, which may have padding, into packed RGBA. It is written plainly, a byte at a time.
#version 450
#include <whittle/assume.glsl>

layout(local_size_x = 64) in;
layout(binding = 0) uniform Job {
    uint width;  // in pixels
    uint pitch;  // in bytes
} job;
layout(binding = 1) readonly buffer Source { uint source[]; };
layout(binding = 2) writeonly buffer Target { uint target[]; };

uint byte_at(uint address) {
    return source[address / 4u] >> (address % 4u * 8u) & 0xFFu;
}

void main() {
    uint pixel = gl_GlobalInvocationID.x;
#ifdef ALIGNED
    ASSUME(job.pitch % 4u == 0u);
#endif
    uint at = pixel / job.width * job.pitch + pixel % job.width * 4u;
    target[pixel] = byte_at(at + 2u) | byte_at(at + 1u) << 8 | byte_at(at) << 16 | byte_at(at + 3u) << 24;
}
