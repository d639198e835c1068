// A blur that keeps edges, over a radius from a uniform block.
// groups: 64 64
// image: R8G8B8A8_UNORM 1024 512 random 0 255
// image: R8G8B8A8_UNORM 1024 512
// uniform: 3, 2.0, 0.4
#version 450
layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform readonly image2D noisy;
layout(binding = 1, rgba8) uniform writeonly image2D smoothed;
layout(binding = 2) uniform Settings { int radius; float sigmaSpace, sigmaColour; } settings;

float gaussian(float squared, float sigma) { return exp(-squared / (2.0 * sigma * sigma)); }

void main() {
    ivec2 centre = ivec2(gl_GlobalInvocationID.xy);
    vec3 own = imageLoad(noisy, centre).rgb;
    vec4 sum = vec4(0.0);
    for (int y = -settings.radius; y <= settings.radius; y++) {
        for (int x = -settings.radius; x <= settings.radius; x++) {
            vec3 other = imageLoad(noisy, clamp(centre + ivec2(x, y), ivec2(0), imageSize(noisy) - 1)).rgb;
            float weight = gaussian(float(x * x + y * y), settings.sigmaSpace) *
                           gaussian(dot(other - own, other - own), settings.sigmaColour);
            sum += vec4(other, 1.0) * weight;
        }
    }
    imageStore(smoothed, centre, sum / sum.w);
}
