// Finds the bucket of each key in a sorted table, and stops at an exact match.
// groups: 4096
// buffer: uint32 1M random 0 196000
// buffer: uint32 64K series 0 3
// buffer: int32 1M
// push: 65536
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) readonly buffer Table { uint table[]; };
layout(binding = 2) writeonly buffer Found { int found[]; };
layout(push_constant) uniform Size { int size; };

int search(uint key) {
    int low = 0, high = size - 1;
    while (low <= high) {
        int middle = (low + high) / 2;
        if (table[middle] == key) return middle;
        if (table[middle] < key) low = middle + 1;
        else high = middle - 1;
    }
    return -low - 1;
}

void main() { found[gl_GlobalInvocationID.x] = search(keys[gl_GlobalInvocationID.x]); }
