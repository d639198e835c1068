// The textbook matrix product, with one tile of each factor in shared memory.
// groups: 32 32
// buffer: float 256K random -1 1
// buffer: float 256K random -1 1
// buffer: float 256K
// push: 512
#version 450
#define TILE 16
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Size { int n; };

shared float tileA[TILE][TILE];
shared float tileB[TILE][TILE];

void main()
{
    int tx = int(gl_LocalInvocationID.x), ty = int(gl_LocalInvocationID.y);
    int col = int(gl_GlobalInvocationID.x), row = int(gl_GlobalInvocationID.y);
    float acc = 0.0;
    for (int t = 0; t < (n + TILE - 1) / TILE; ++t)
    {
        tileA[ty][tx] = (row < n && t * TILE + tx < n) ? a[row * n + t * TILE + tx] : 0.0;
        tileB[ty][tx] = (col < n && t * TILE + ty < n) ? b[(t * TILE + ty) * n + col] : 0.0;
        barrier();
        for (int k = 0; k < TILE; ++k)
            acc += tileA[ty][k] * tileB[k][tx];
        barrier();
    }
    if (row < n && col < n)
        c[row * n + col] = acc;
}
