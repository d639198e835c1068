// The last of a list of boxes that holds each point.
// groups: 2048
// buffer: float 1M random 0 1
// buffer: float 256K
// push: 48
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { vec4 data[]; };
layout(binding = 1) writeonly buffer Target { float shades[]; };
layout(push_constant) uniform Job { int count; };

void main() {
    vec2 point = data[gl_GlobalInvocationID.x].xy;
    float shade = 0.0;
    for (int b = 0; b < count; b++) {
        vec4 box = data[2 * b];
        if (all(greaterThanEqual(point, box.xy * 0.5)) && all(lessThan(point, box.zw + 0.5)))
            shade = sqrt(dot(data[2 * b + 1].xy, point)) * data[2 * b + 1].z;
    }
    shades[gl_GlobalInvocationID.x] = shade;
}
