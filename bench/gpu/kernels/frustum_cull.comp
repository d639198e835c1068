// Tests boxes against six planes, and picks a level of detail for those that may be seen.
// groups: 2048
// buffer: float 3M random -20 20
// buffer: uint32 512K
// uniform: 1.0, 0.0, 0.5, 4.0,  -1.0, 0.0, 0.5, 4.0,  0.0, 1.0, 0.5, 2.0,  0.0, -1.0, 0.5, 2.0,  0.0, 0.0, 1.0, 8.0,  0.0, 0.0, -1.0, 16.0,  4.0, 8.0, 12.0, 16.0
#version 450
layout(local_size_x = 256) in;
struct Box { float centre[3]; float extent[3]; };
layout(binding = 0) readonly buffer Boxes { Box boxes[]; };
layout(binding = 1) writeonly buffer Levels { uint levels[]; };
layout(binding = 2) uniform Camera { vec4 planes[6]; vec4 distances; } camera;

bool is_visible(vec3 centre, vec3 extent) {
    for (int i = 0; i < 6; i++) {
        if (dot(camera.planes[i].xyz, centre) + dot(abs(camera.planes[i].xyz), extent) + camera.planes[i].w < 0.0) return false;
    }
    return true;
}

void main() {
    Box box = boxes[gl_GlobalInvocationID.x];
    vec3 centre = vec3(box.centre[0], box.centre[1], box.centre[2]);
    uint level = 255;
    if (is_visible(centre, 0.25 * abs(vec3(box.extent[0], box.extent[1], box.extent[2])))) {
        for (level = 0; level < 4; level++)
            if (abs(centre.z) < camera.distances[level]) break;
    }
    levels[gl_GlobalInvocationID.x] = level;
}
