// The edit distance between two words of eight letters.
// groups: 1024
// buffer: uint32 256K random
// buffer: uint32 128K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uvec2 words[]; };
layout(binding = 1) writeonly buffer Target { uint distances[]; };

uint letter(uint word, uint at) { return word >> (4 * at) & 15; }

void main() {
    uvec2 pair = words[gl_GlobalInvocationID.x];
    uint row[9];
    for (uint j = 0; j <= 8; j++) row[j] = j;
    for (uint i = 0; i < 8; i++) {
        uint corner = row[0];
        row[0] = i + 1;
        for (uint j = 0; j < 8; j++) {
            uint above = row[j + 1];
            row[j + 1] = letter(pair.x, i) == letter(pair.y, j) ? corner : 1 + min(corner, min(above, row[j]));
            corner = above;
        }
    }
    distances[gl_GlobalInvocationID.x] = row[8];
}
