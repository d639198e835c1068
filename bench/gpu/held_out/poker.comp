// Ranks each hand of five cards.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 512K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint hands[]; };
layout(binding = 1) writeonly buffer Target { uint ranks[]; };

void main() {
    uint hand = hands[gl_GlobalInvocationID.x], counts[13], suits = 0, seen = 0;
    for (uint r = 0; r < 13; r++) counts[r] = 0;
    for (uint c = 0; c < 5; c++) {
        uint card = (hand >> (6 * c) & 63) % 52;
        counts[card / 4]++;
        suits |= 1u << card % 4;
        seen |= 1u << card / 4;
    }
    uint score = 0;
    for (uint r = 0; r < 13; r++) score += counts[r] * counts[r];
    if (bitCount(suits) == 1) score += 7;
    if (seen >> findLSB(seen) == 31) score += 6;
    ranks[gl_GlobalInvocationID.x] = score * 8192 + seen;
}
