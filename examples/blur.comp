// Blurs a row of RGBA8 pixels with a 1-2-1 filter. It is written to be read: small functions, a struct, a table.
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

struct Sum {
    uvec4 colour;
    uint weight;
};

uvec4 unpack_pixel(uint pixel) {
    return (uvec4(pixel) >> uvec4(0, 8, 16, 24)) & 0xFFu;
}

uint pack_pixel(uvec4 colour) {
    return colour.r | colour.g << 8 | colour.b << 16 | colour.a << 24;
}

uvec4 pixel_at(int x) {
    return unpack_pixel(source[clamp(x, 0, source.length() - 1)]);
}

void add(inout Sum sum, uvec4 colour, uint weight) {
    sum.colour += colour * weight;
    sum.weight += weight;
}

uvec4 average(Sum sum) {
    if (sum.weight == 0u) return uvec4(0);
    return (sum.colour + sum.weight / 2u) / sum.weight;
}

void main() {
    int x = int(gl_GlobalInvocationID.x);
    if (x >= target.length()) return;

    uint weights[3] = uint[](1, 2, 1);
    Sum sum = Sum(uvec4(0), 0u);
    for (int tap = 0; tap < 3; ++tap) {
        add(sum, pixel_at(x + tap - 1), weights[tap]);
    }
    target[x] = pack_pixel(average(sum));
}
