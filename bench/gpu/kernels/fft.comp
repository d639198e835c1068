// A transform of 512 complex numbers in shared memory, by radix-2 butterflies.
// groups: 2048
// buffer: float 2M random -1 1
// buffer: float 2M
// constants: 9
#version 450
layout(local_size_x = 256) in;
layout(constant_id = 0) const uint LOG_N = 9;
const uint N = 1u << LOG_N;
layout(binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(binding = 1) writeonly buffer Spectrum { vec2 spectrum[]; };
shared vec2 work[N];

vec2 times(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void main() {
    uint t = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * N;
    for (uint i = t; i < N; i += 256) work[bitfieldReverse(i) >> (32 - LOG_N)] = signal[base + i];
    for (uint stage = 0; stage < LOG_N; stage++) {
        barrier();
        uint span = 1u << stage, k = t % span, i = t / span * 2 * span + k;
        float angle = -3.14159265 * float(k) / float(span);
        vec2 even = work[i], odd = times(work[i + span], vec2(cos(angle), sin(angle)));
        work[i] = even + odd;
        work[i + span] = even - odd;
    }
    barrier();
    for (uint i = t; i < N; i += 256) spectrum[base + i] = work[i];
}
