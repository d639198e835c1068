// A product of matrices of signed bytes, four to a word, with a 4x4 tile for each invocation.
// groups: 16 16
// buffer: uint32 64K random
// buffer: uint32 64K random
// buffer: int32 1M
// push: 1024, 64
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Left { int left[]; };
layout(binding = 1) readonly buffer Right { int right[]; };
layout(binding = 2) writeonly buffer Product { int product[]; };
layout(push_constant) uniform Shape { uint width, depth; };

int dot4(int x, int y) {
    int sum = 0;
    for (int i = 0; i < 4; i++) sum += bitfieldExtract(x, 8 * i, 8) * bitfieldExtract(y, 8 * i, 8);
    return sum;
}

void main() {
    uvec2 corner = gl_GlobalInvocationID.xy * 4;
    int tile[4][4];
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++) tile[y][x] = 0;
    for (uint k = 0; k < depth; k++)
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < 4; x++) tile[y][x] += dot4(left[(corner.y + y) * depth + k], right[k * width + corner.x + x]);
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++) product[(corner.y + y) * width + corner.x + x] = tile[y][x];
}
