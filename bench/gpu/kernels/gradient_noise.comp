// Octaves of gradient noise, whose gradients come from a constant table of vectors.
// groups: 64 32
// buffer: float 512K
// push: 5, 0.015625
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) writeonly buffer Heights { float heights[]; };
layout(push_constant) uniform Terrain { int octaves; float frequency; } terrain;

const vec2 GRADIENTS[8] = vec2[](vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1),
                                 vec2(0.7071, 0.7071), vec2(-0.7071, 0.7071), vec2(0.7071, -0.7071), vec2(-0.7071, -0.7071));

float corner(ivec2 cell, vec2 offset) {
    uint h = uint(cell.x) * 0x27d4eb2du ^ uint(cell.y) * 0x165667b1u;
    h = (h ^ h >> 15) * 0x2c1b3c6du;
    return dot(GRADIENTS[h >> 29], offset);
}

float noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 f = fract(p), w = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    return mix(mix(corner(cell, f), corner(cell + ivec2(1, 0), f - vec2(1, 0)), w.x),
               mix(corner(cell + ivec2(0, 1), f - vec2(0, 1)), corner(cell + 1, f - 1.0), w.x), w.y);
}

void main() {
    vec2 p = vec2(gl_GlobalInvocationID.xy) * terrain.frequency;
    float height = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < terrain.octaves; octave++, p *= 2.0, amplitude *= 0.5) height += amplitude * noise(p);
    heights[gl_GlobalInvocationID.y * 1024 + gl_GlobalInvocationID.x] = height;
}
