// One direction of a Gaussian blur, with its weights in a constant array.
// groups: 64 64
// texture: R8G8B8A8_UNORM 1024 1024 random 0 255
// image: R8G8B8A8_UNORM 1024 1024
// push: 0.0009765625, 0.0
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, rgba8) uniform writeonly image2D blurred;
layout(push_constant) uniform Blur { vec2 direction; };

void main()
{
    float weight[7] = float[](0.1597, 0.1475, 0.1160, 0.0777, 0.0444, 0.0216, 0.0090);
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(textureSize(scene, 0));
    vec3 colour = textureLod(scene, uv, 0.0).rgb * weight[0];
    for (int i = 1; i < 7; ++i)
    {
        colour += textureLod(scene, uv + direction * float(i), 0.0).rgb * weight[i];
        colour += textureLod(scene, uv - direction * float(i), 0.0).rgb * weight[i];
    }
    imageStore(blurred, ivec2(gl_GlobalInvocationID.xy), vec4(colour, 1.0));
}
