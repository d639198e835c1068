// Rotates pairs of a tensor's elements by an angle that depends on their position.
// groups: 4096
// buffer: float 2M random -1 1
// buffer: int32 512 random 0 200
// buffer: float 2M
// push: 128, 32, 96, 0.87, 1
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Positions { int positions[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Rotation { uint head_size, heads, rotated; float decay; uint interleaved; } r;

void main() {
    uint pair = gl_GlobalInvocationID.x % (r.head_size / 2), head = gl_GlobalInvocationID.x / (r.head_size / 2);
    uint base = head * r.head_size;
    if (2 * pair >= r.rotated) {
        y[base + 2 * pair] = x[base + 2 * pair];
        y[base + 2 * pair + 1] = x[base + 2 * pair + 1];
        return;
    }
    uint first = base + (r.interleaved != 0 ? 2 * pair : pair);
    uint second = first + (r.interleaved != 0 ? 1 : r.rotated / 2);
    float angle = float(positions[head / r.heads]) * pow(r.decay, float(pair));
    float a = x[first], b = x[second];
    y[first] = a * cos(angle) - b * sin(angle);
    y[second] = a * sin(angle) + b * cos(angle);
}
