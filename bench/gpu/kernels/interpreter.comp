// Runs a short program of a register machine. Each invocation starts at another place, so they diverge.
// groups: 1024
// buffer: uint32 4096 random
// buffer: uint32 256K
// push: 24
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Program { uint program[4096]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };
layout(push_constant) uniform Limits { uint fuel; };

void main() {
    uint r[4] = {gl_GlobalInvocationID.x, 1u, 77u, 0x9E3779B9u};
    uint pc = gl_GlobalInvocationID.x / 8u;
    bool running = true;
    for (uint spent = 0u; running && spent < fuel; spent++) {
        uint word = program[pc++ % 4096u], to = word >> 3 & 3u, a = r[word >> 5 & 3u], b = r[word >> 7 & 3u];
        switch (word & 7u) {
        case 0u: r[to] = a + b; break;
        case 1u: r[to] = a - b; break;
        case 2u: r[to] = a ^ word; break;
        case 3u: r[to] = a * (b | 1u); break;
        case 4u: r[to] = a >> (b & 15u); break;
        case 5u: r[to] = min(a, b); break;
        case 6u: if (a < b) pc += word >> 28; break;
        default: running = (a & 7u) != 0u;
        }
    }
    results[gl_GlobalInvocationID.x] = r[0] ^ r[1] ^ r[2] ^ r[3];
}
