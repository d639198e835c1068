// Enlarges an image with Catmull-Rom weights.
// groups: 80 45
// texture: R8G8B8A8_UNORM 640 360 random 0 255
// image: R8G8B8A8_UNORM 1280 720
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D small;
layout(binding = 1, rgba8) uniform writeonly image2D large;

float catmull_rom(float x) {
    x = abs(x);
    if (x < 1.0) return 1.5 * x * x * x - 2.5 * x * x + 1.0;
    if (x < 2.0) return -0.5 * x * x * x + 2.5 * x * x - 4.0 * x + 2.0;
    return 0.0;
}

void main() {
    vec2 position = (vec2(gl_GlobalInvocationID.xy) + 0.5) * vec2(textureSize(small, 0)) / vec2(imageSize(large)) - 0.5;
    ivec2 corner = ivec2(floor(position));
    vec4 colour = vec4(0.0);
    for (int y = -1; y <= 2; y++)
        for (int x = -1; x <= 2; x++) {
            ivec2 texel = clamp(corner + ivec2(x, y), ivec2(0), textureSize(small, 0) - 1);
            colour += texelFetch(small, texel, 0) * catmull_rom(float(x) - fract(position.x)) * catmull_rom(float(y) - fract(position.y));
        }
    imageStore(large, ivec2(gl_GlobalInvocationID.xy), colour);
}
