// Shades a G-buffer with point, spot and directional lights, and skips those out of range.
// groups: 64 32
// image: R16G16B16A16_SFLOAT 1024 512 random -1 1
// image: R8G8B8A8_UNORM 1024 512 random 40 255
// buffer: float 192 random 0.05 1
// image: R16G16B16A16_SFLOAT 1024 512
// push: 16
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba16f) uniform readonly image2D normalAndDepth;
layout(binding = 1, rgba8) uniform readonly image2D albedoAndRoughness;
struct Light { vec3 position; float range; vec3 colour; float kind; vec3 direction; float cone; };
layout(binding = 2) readonly buffer Lights { Light lights[]; };
layout(binding = 3, rgba16f) uniform writeonly image2D lit;
layout(push_constant) uniform Scene { uint lightCount; };

const float PI = 3.14159265;
struct Surface { vec3 position, normal, view, albedo; float roughness; };

vec3 reflected(Surface s, vec3 l)
{
    vec3 h = normalize(l + s.view);
    float nl = max(dot(s.normal, l), 0.0), nv = max(dot(s.normal, s.view), 0.001), nh = max(dot(s.normal, h), 0.0);
    float a2 = pow(s.roughness, 4.0), k = (s.roughness + 1.0) * (s.roughness + 1.0) / 8.0;
    float distribution = a2 / (PI * pow(nh * nh * (a2 - 1.0) + 1.05, 2.0));
    float geometry = nl / (nl * (1.0 - k) + k) * nv / (nv * (1.0 - k) + k);
    vec3 fresnel = vec3(0.04) + 0.96 * pow(clamp(1.0 - dot(h, s.view), 0.001, 1.0), 5.0);
    return ((1.0 - fresnel) * s.albedo / PI + distribution * geometry * fresnel / (4.0 * nl * nv + 0.001)) * nl;
}

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec4 geometry = imageLoad(normalAndDepth, pixel), material = imageLoad(albedoAndRoughness, pixel);
    Surface s;
    s.position = vec3(vec2(pixel) / vec2(imageSize(lit)), geometry.w * 0.05);
    s.normal = normalize(geometry.xyz + vec3(0.0, 0.0, 2.0));
    s.view = normalize(vec3(0.5, 0.5, 3.0) - s.position);
    s.albedo = material.rgb;
    s.roughness = material.a;

    vec3 total = 0.03 * s.albedo;
    for (uint i = 0; i < lightCount; ++i)
    {
        Light light = lights[i];
        if (light.kind < 0.2)
        {
            total += light.colour * reflected(s, normalize(light.direction));
            continue;
        }
        vec3 toLight = light.position - s.position;
        if (length(toLight) > light.range)
            continue;
        float strength = 1.0 - length(toLight) / light.range;
        if (light.kind > 0.7)
            strength *= smoothstep(light.cone - 0.5, light.cone, dot(normalize(toLight), normalize(light.direction)));
        total += light.colour * strength * strength * reflected(s, normalize(toLight));
    }
    imageStore(lit, pixel, vec4(total, 1.0));
}
