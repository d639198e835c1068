// Moves vertices by four weighted bones each. Positions and normals are runs of floats.
// groups: 2048
// buffer: float 1536K random -1 1
// buffer: uint32 512K random
// buffer: float 4096 random -1 1
// buffer: float 1536K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Rest { float rest[]; };
layout(binding = 1) readonly buffer Influences { uvec2 influences[]; };
layout(binding = 2) readonly buffer Bones { mat4 bones[256]; };
layout(binding = 3) writeonly buffer Posed { float posed[]; };

vec3 load3(uint at) { return vec3(rest[at], rest[at + 1], rest[at + 2]); }

void store3(uint at, vec3 v) {
    posed[at] = v.x;
    posed[at + 1] = v.y;
    posed[at + 2] = v.z;
}

void main() {
    uint vertex = gl_GlobalInvocationID.x;
    vec4 weights = unpackUnorm4x8(influences[vertex].y);
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        if (weights[i] > 0.0) skin += bones[bitfieldExtract(influences[vertex / 16].x, 8 * i, 8)] * weights[i];
    }
    store3(6 * vertex, (skin * vec4(load3(6 * vertex), 1.0)).xyz);
    store3(6 * vertex + 3, mat3(skin) * load3(6 * vertex + 3));
}
