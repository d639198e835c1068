// Adds two tensors of four dimensions, and repeats the second where it is smaller.
// groups: 3780
// buffer: float 967680 random -1 1
// buffer: float 1440 random -1 1
// buffer: float 967680
// push: 96, 60, 14, 12,  96, 1, 7, 2,  1, 96, 5760, 80640,  1, 96, 96, 672
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Sum { float sum[]; };
layout(push_constant) uniform Shapes { uvec4 size, b_size, stride, b_stride; } p;

uvec4 coordinates(uint i) {
    uint w = i / (p.size.x * p.size.y * p.size.z);
    uint z = (i - w * p.size.x * p.size.y * p.size.z) / (p.size.x * p.size.y);
    uint y = (i / p.size.x) % p.size.y;
    return uvec4(i % p.size.x, y, z, w);
}

uint offset(uvec4 at, uvec4 stride) { return at.x * stride.x + at.y * stride.y + at.z * stride.z + at.w * stride.w; }

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.size.x * p.size.y * p.size.z * p.size.w) return;
    uvec4 at = coordinates(i);
    sum[offset(at, p.stride)] = a[offset(at, p.stride)] + b[offset(at % p.b_size, p.b_stride)];
}
