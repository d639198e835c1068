// The SHA-1 compression of one block for each invocation, with its schedule in a ring of sixteen words.
// groups: 1024
// buffer: uint32 2M random
// buffer: uint32 640K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Messages { uint messages[]; };
layout(binding = 1) writeonly buffer Digests { uint digests[]; };

uint rotl(uint x, uint n) { return (x << n) | (x >> (32u - n)); }

void main() {
    uint id = gl_GlobalInvocationID.x, w[16];
    for (uint i = 0u; i < 16u; i++) w[i] = messages[id * 16u + i];
    uint h[5] = uint[](0x67452301u, 0xEFCDAB89u, 0x98BADCFEu, 0x10325476u, 0xC3D2E1F0u);
    uint a = h[0], b = h[1], c = h[2], d = h[3], e = h[4];
    for (uint i = 0u; i < 80u; i++) {
        if (i >= 16u) w[i % 16u] = rotl(w[(i - 3u) % 16u] ^ w[(i - 8u) % 16u] ^ w[(i - 14u) % 16u] ^ w[i % 16u], 1u);
        uint f;
        if (i < 20u) f = ((b & c) | (~b & d)) + 0x5A827999u;
        else if (i < 40u) f = (b ^ c ^ d) + 0x6ED9EBA1u;
        else if (i < 60u) f = ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDCu;
        else f = (b ^ c ^ d) + 0xCA62C1D6u;
        uint next = rotl(a, 5u) + f + e + w[i % 16u];
        e = d; d = c; c = rotl(b, 30u); b = a; a = next;
    }
    h[0] += a; h[1] += b; h[2] += c; h[3] += d; h[4] += e;
    for (uint i = 0u; i < 5u; i++) digests[id * 5u + i] = h[i];
}
