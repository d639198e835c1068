// Turns the hue of each pixel, in integers.
// groups: 4096
// buffer: uint32 512K random
// buffer: uint32 512K
// push: 100
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint pixels[]; };
layout(binding = 1) writeonly buffer Target { uint turned[]; };
layout(push_constant) uniform Job { int degrees; };

void main() {
    uint pixel = pixels[gl_GlobalInvocationID.x];
    ivec3 c = ivec3(pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255);
    int high = max(c.r, max(c.g, c.b)), low = min(c.r, min(c.g, c.b)), span = max(high - low, 1), hue;
    if (high == c.r) hue = 360 + 60 * (c.g - c.b) / span;
    else if (high == c.g) hue = 120 + 60 * (c.b - c.r) / span;
    else hue = 240 + 60 * (c.r - c.g) / span;
    hue = (hue + degrees) % 360;
    int rising = low + (high - low) * (hue % 60) / 60, falling = high + low - rising;
    switch (hue / 60) {
    case 0: c = ivec3(high, rising, low); break;
    case 1: c = ivec3(falling, high, low); break;
    case 2: c = ivec3(low, high, rising); break;
    case 3: c = ivec3(low, falling, high); break;
    case 4: c = ivec3(rising, low, high); break;
    default: c = ivec3(high, low, falling); break;
    }
    turned[gl_GlobalInvocationID.x] = uint(c.r + c.g * 256 + c.b * 65536) | pixel & 0xFF000000u;
}
