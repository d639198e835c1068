// Rounds of a toy cipher, which sends each byte through a constant table of 256 entries.
// groups: 1024
// buffer: uint32 512K random
// buffer: uint32 512K
// push: 4, 305419896
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Plain { uvec2 plain[]; };
layout(binding = 1) writeonly buffer Secret { uvec2 secret[]; };
layout(push_constant) uniform Key { uint rounds, key; };

const uint BOX[256] = uint[](
    12, 225, 235, 29, 206, 43, 111, 109, 59, 54, 216, 156, 101, 153, 38, 112, 121, 41, 56, 125, 163, 232, 164,
    186, 8, 124, 36, 15, 177, 197, 208, 159, 127, 73, 181, 49, 48, 149, 190, 180, 192, 157, 126, 142, 133, 170,
    162, 237, 17, 136, 161, 172, 221, 31, 183, 239, 34, 82, 24, 218, 245, 57, 25, 60, 200, 213, 141, 165, 227,
    85, 66, 234, 179, 155, 129, 100, 108, 114, 167, 252, 21, 238, 194, 151, 174, 72, 175, 228, 185, 226, 117,
    81, 244, 214, 132, 83, 58, 209, 44, 105, 137, 147, 211, 51, 68, 248, 116, 6, 210, 20, 61, 242, 144, 255, 19,
    168, 10, 102, 22, 122, 217, 128, 39, 178, 69, 89, 229, 70, 143, 184, 224, 87, 205, 23, 110, 9, 75, 94, 27,
    145, 64, 134, 171, 131, 88, 118, 62, 30, 191, 193, 11, 115, 2, 148, 96, 93, 107, 140, 4, 103, 253, 188, 65,
    14, 45, 233, 169, 47, 199, 123, 78, 90, 79, 182, 86, 219, 152, 207, 150, 154, 77, 84, 16, 67, 37, 201, 106,
    92, 5, 76, 98, 243, 251, 220, 52, 160, 173, 138, 50, 80, 74, 202, 42, 223, 250, 53, 1, 0, 33, 32, 113, 212,
    158, 35, 18, 204, 195, 246, 99, 196, 46, 71, 104, 55, 187, 3, 231, 146, 26, 139, 97, 240, 222, 120, 95, 28,
    40, 230, 13, 247, 63, 198, 119, 249, 7, 135, 236, 166, 254, 215, 241, 176, 203, 91, 189, 130
);

uint scramble(uint word) {
    word = BOX[word & 255u] | BOX[word >> 8 & 255u] << 8 | BOX[word >> 16 & 255u] << 16 | BOX[word >> 24] << 24;
    return word ^ (word << 7 | word >> 25) ^ (word << 18 | word >> 14);
}

void main() {
    uvec2 halves = plain[gl_GlobalInvocationID.x];
    for (uint round = 0u; round < rounds; round++) halves = uvec2(halves.y, halves.x ^ scramble(halves.y + key * (round + 1u)));
    secret[gl_GlobalInvocationID.x] = halves;
}
