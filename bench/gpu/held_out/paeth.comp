// Chooses the PNG filter with the smallest error for each pixel.
// groups: 4096
// buffer: uint32 520K random
// buffer: uint32 512K
// push: 1024
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint pixels[]; };
layout(binding = 1) writeonly buffer Target { uint choices[]; };
layout(push_constant) uniform Job { uint pitch; };

int channel(uint at, uint c) { return int(pixels[at] >> (8 * c) & 255); }

int paeth(int left, int above, int corner) {
    int guess = left + above - corner, a = abs(guess - left), b = abs(guess - above), c = abs(guess - corner);
    if (a <= b && a <= c) return left;
    if (b <= c) return above;
    return corner;
}

void main() {
    uint at = gl_GlobalInvocationID.x + pitch + 1;
    int errors[4] = {0, 0, 0, 0};
    for (uint c = 0; c < 4; c++) {
        int own = channel(at, c), left = channel(at - 1, c), above = channel(at - pitch, c);
        errors[0] += abs(own - left);
        errors[1] += abs(own - above);
        errors[2] += abs(own - (left + above) / 2);
        errors[3] += abs(own - paeth(left, above, channel(at - pitch - 1, c)));
    }
    uint best = 0;
    for (uint f = 1; f < 4; f++)
        if (errors[f] < errors[best]) best = f;
    choices[gl_GlobalInvocationID.x] = best + 4 * uint(errors[best]);
}
