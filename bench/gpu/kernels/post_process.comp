// A chain of effects, each behind a bit of a uniform mask, and a choice of tone curves.
// groups: 64 64
// texture: R16G16B16A16_SFLOAT 1024 1024 random 0 4
// image: R8G8B8A8_UNORM 1024 1024
// uniform: 27, 2, 0.8, 1.2
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D hdr;
layout(binding = 1, rgba8) uniform writeonly image2D screen;
layout(binding = 2) uniform Look { uint effects, curve; float exposure, saturation; } look;

const uint SHARPEN = 1, VIGNETTE = 2, FRINGE = 4, SATURATE = 8, DITHER = 16;
const float BAYER[16] = {0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5};

bool has(uint effect) { return (look.effects & effect) != 0; }
vec3 at(vec2 uv) { return textureLod(hdr, uv, 0).rgb * look.exposure; }
float encode(float c) { return c <= 0.0031308 ? 12.92 * c : 1.055 * pow(c, 1.0 / 2.4) - 0.055; }

vec3 tone(vec3 c) {
    if (look.curve == 1) return c / (1.0 + c);
    if (look.curve == 2) return c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14);
    if (look.curve == 3) return 1.0 - exp(-c);
    return c;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    vec2 step = 1.0 / vec2(imageSize(screen)), uv = (vec2(pixel) + 0.5) * step;
    vec3 c = at(uv);
    if (has(FRINGE)) c.rb = vec2(at(mix(uv, vec2(0.5), 0.01)).r, at(mix(uv, vec2(0.5), -0.01)).b);
    if (has(SHARPEN))
        c += 0.1 * (4.0 * c - at(uv + vec2(step.x, 0)) - at(uv - vec2(step.x, 0)) - at(uv + vec2(0, step.y)) - at(uv - vec2(0, step.y)));
    if (has(VIGNETTE)) c *= 1.0 - smoothstep(0.3, 0.9, distance(uv, vec2(0.5)));
    if (has(SATURATE)) c = mix(vec3(dot(c, vec3(0.3, 0.59, 0.11))), c, look.saturation);
    c = clamp(tone(max(c, 0.0)), 0.0, 1.0);
    for (int i = 0; i < 3; i++) c[i] = encode(c[i]);
    if (has(DITHER)) c += (BAYER[pixel.y % 4 * 4 + pixel.x % 4] / 16.0 - 0.5) / 255.0;
    imageStore(screen, ivec2(pixel), vec4(c, 1.0));
}
