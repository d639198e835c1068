// Transposes a matrix through a padded tile.
// groups: 48 32
// buffer: float 1536K random -1 1
// buffer: float 1536K
// push: 1536, 1024
#version 450
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer In { float source[]; };
layout(binding = 1) writeonly buffer Out { float target[]; };
layout(push_constant) uniform Shape { uint width, height; };
shared float tile[32][33];

void main() {
    uvec2 local = gl_LocalInvocationID.xy, from = gl_WorkGroupID.xy * 32 + local, to = gl_WorkGroupID.yx * 32 + local;
    for (uint j = 0; j < 32; j += 8)
        if (from.x < width && from.y + j < height) tile[local.y + j][local.x] = source[(from.y + j) * width + from.x];
    barrier();
    for (uint j = 0; j < 32; j += 8)
        if (to.x < height && to.y + j < width) target[(to.y + j) * height + to.x] = tile[local.x][local.y + j];
}
