// The strength of edges, from a tile with a border in shared memory and two constant matrices.
// groups: 64 64
// image: R8G8B8A8_UNORM 1024 1024 random 0 255
// image: R32_SFLOAT 1024 1024
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba8) uniform readonly image2D picture;
layout(binding = 1, r32f) uniform writeonly image2D edges;

const mat3 ACROSS = mat3(-1, -2, -1, 0, 0, 0, 1, 2, 1);
const mat3 DOWN = mat3(-1, 0, 1, -2, 0, 2, -1, 0, 1);
shared float grey[18][18];

void main() {
    ivec2 origin = ivec2(gl_WorkGroupID.xy) * 16 - 1, local = ivec2(gl_LocalInvocationID.xy);
    for (int i = int(gl_LocalInvocationIndex); i < 18 * 18; i += 256) {
        ivec2 at = clamp(origin + ivec2(i % 18, i / 18), ivec2(0), imageSize(picture) - 1);
        grey[i / 18][i % 18] = dot(imageLoad(picture, at).rgb, vec3(0.2126, 0.7152, 0.0722));
    }
    barrier();
    vec2 gradient = vec2(0);
    for (int x = 0; x < 3; x++)
        for (int y = 0; y < 3; y++) gradient += vec2(ACROSS[x][y], DOWN[x][y]) * grey[local.y + y][local.x + x];
    imageStore(edges, ivec2(gl_GlobalInvocationID.xy), vec4(length(gradient)));
}
